/* The densities of one variable. Each is written once, for the host and for the device. */
#pragma once

#include "demos/common/tool.h"

#ifdef __cplusplus
extern "C" {
#endif

enum { MAX_ARGUMENTS = 8 };

typedef enum density_kind {
    GAUSSIAN,
    ASYMMETRIC_GAUSSIAN,
    BREIT_WIGNER,
    CRYSTAL_BALL,
    ARGUS,
    POLYNOMIAL,
    CHI_SQUARE,
    DENSITY_KINDS
} density_kind;

/* How a model file writes a density. */
typedef struct density_syntax {
    const char *name, *arguments; /* those after the variable */
    int least, most;
    const char *demands; /* what the values must be for it to have a normalisation */
} density_syntax;

extern const density_syntax density_syntaxes[DENSITY_KINDS];

/* A density at given values of its parameters. */
typedef struct density {
    density_kind kind;
    int count;
    double p[MAX_ARGUMENTS];
    double log_gamma; /* of half the chi-square's degrees of freedom */
    double scale;     /* which makes its integral over the variable's range 1; may be negative */
} density;

/* Completes a density from its kind, count and p. False when its demands are not met. */
bool normalise_density(density *self, double low, double high);

/* The probability between two points of the range. */
double density_mass(const density *self, double from, double to);

KM_FN double bell(double t) {
    return exp(-0.5 * t * t);
}

/* A Gaussian core with a power-law tail from alpha widths out: below for a positive alpha. */
KM_FN double crystal_ball(double t, double alpha, double power) {
    const double knee = fabs(alpha), outward = alpha > 0 ? -t : t;
    if (outward <= knee)
        return bell(t);
    return exp(-0.5 * knee * knee - power * log1p(knee / power * (outward - knee)));
}

/* 1 - (x / end)^2, without its cancellation near the end. */
KM_FN double argus_room(double x, double end) {
    return x < end ? (end - x) * (end + x) / (end * end) : 0;
}

KM_FN double argus(double x, double end, double slope) {
    const double room = argus_room(x, end);
    return x * sqrt(room) * exp(slope * room);
}

KM_FN double polynomial(double x, const double *coefficients, int count) {
    double sum = 0;
    for (int i = count - 1; i >= 0; i--)
        sum = (sum + coefficients[i]) * x;
    return 1 + sum;
}

KM_FN double chi_square(double x, double freedom, double log_gamma) {
    const double power = freedom / 2 - 1;
    return 0.5 * exp((power == 0 ? 0 : power * log(x / 2)) - x / 2 - log_gamma);
}

/* Before its normalisation. */
KM_FN double density_shape(const density *self, double x) {
    const double *p = self->p;
    switch (self->kind) {
    case GAUSSIAN:
        return bell((x - p[0]) / p[1]);
    case ASYMMETRIC_GAUSSIAN:
        return bell((x - p[0]) / p[x < p[0] ? 1 : 2]);
    case BREIT_WIGNER:
        return 1 / ((x - p[0]) * (x - p[0]) + 0.25 * p[1] * p[1]);
    case CRYSTAL_BALL:
        return crystal_ball((x - p[0]) / p[1], p[2], p[3]);
    case ARGUS:
        return argus(x, p[0], p[1]);
    case POLYNOMIAL:
        return polynomial(x, p, self->count);
    default:
        return chi_square(x, p[0], self->log_gamma);
    }
}

/* NaN where it is negative, since a product of two such values would pass for a density. */
KM_FN double density_at(const density *self, double x) {
    const double value = self->scale * density_shape(self, x);
    return value < 0 ? NAN : value;
}

#ifdef __cplusplus
}
#endif
