/* The densities' integrals in closed form. Each avoids subtracting two values near 1, so that a
 * range far out in a tail keeps its digits. */
#include "demos/likelihood/density.h"

const density_syntax density_syntaxes[DENSITY_KINDS] = {
    {"gaussian", "mean, sigma", 2, 2, "sigma > 0"},
    {"asymmetric_gaussian", "peak, sigma_left, sigma_right", 3, 3, "both sigmas > 0"},
    {"breit_wigner", "peak, width", 2, 2, "width > 0"},
    {"crystal_ball", "mean, sigma, alpha, n", 4, 4, "sigma > 0, n > 0, alpha other than 0"},
    {"argus", "end, slope", 2, 2, "end > 0, no negative value in the range"},
    {"polynomial", "c1, ..., c8", 0, MAX_ARGUMENTS, "1 + c1 x + c2 x^2 + ... of one sign"},
    {"chi_square", "freedom", 1, 1, "freedom > 0, no negative value in the range"},
};

enum { MOST_TERMS = 100000 }; /* of a series; reached only by absurd arguments, which give NaN */

/* This and the next are 0 unless a < b. */
static double bell_integral(double a, double b) {
    if (a >= b)
        return 0;
    const double factor = sqrt(M_PI / 2);
    if (a > 0)
        return factor * (erfc(a * M_SQRT1_2) - erfc(b * M_SQRT1_2));
    if (b < 0)
        return factor * (erfc(-b * M_SQRT1_2) - erfc(-a * M_SQRT1_2));
    return factor * (erf(b * M_SQRT1_2) - erf(a * M_SQRT1_2));
}

/* From a to b widths past the knee. With expm1 it is smooth through a power of 1. */
static double tail_integral(double a, double b, double knee, double power) {
    if (a >= b)
        return 0;
    const double near = log1p(knee / power * a), far = log1p(knee / power * b), rise = 1 - power;
    const double growth = rise == 0 ? far - near : expm1(rise * (far - near)) / rise;
    return bell(knee) * power / knee * exp(rise * near) * growth;
}

static double crystal_ball_integral(double a, double b, double alpha, double power) {
    const double knee = fabs(alpha), near = alpha > 0 ? -b : a, far = alpha > 0 ? -a : b;
    return bell_integral(near, fmin(far, knee)) +
           tail_integral(fmax(near - knee, 0), far - knee, knee, power);
}

/* The integral of t^(s - 1) e^(c t) from 0 to x, over x^s e^(min(c, 0) x). No term is negative. */
static double gamma_series(double s, double c, double x) {
    double term = c < 0 ? 1 / s : 1, sum = 1 / s;
    for (int k = 1; k < MOST_TERMS; k++) {
        term *= c < 0 ? -c * x / (s + k) : c * x / k;
        const double before = sum;
        sum += c < 0 ? term : term / (s + k);
        if (sum == before)
            return sum;
    }
    return NAN;
}

/* The integral of t^(s - 1) e^-t from x up, over x^s e^-x, for x > s + 1: Legendre's continued
 * fraction, by Lentz's method. */
static double gamma_fraction(double s, double x) {
    double value = x + 1 - s, above = value, below = 0;
    for (int k = 1; k < MOST_TERMS; k++) {
        const double a = k * (s - k), b = x + 1 - s + 2 * k;
        below = 1 / (b + a * below);
        above = b + a / above;
        value *= above * below;
        if (fabs(above * below - 1) <= DBL_EPSILON)
            return 1 / value;
    }
    return NAN;
}

/* The share of the gamma distribution of shape s that lies below x or, with `upper`, above it. */
static double gamma_share(double s, double log_gamma, double x, bool upper) {
    const bool in_tail = x > s + 1;
    const double share =
        exp(s * log(x) - x - log_gamma) * (in_tail ? gamma_fraction(s, x) : gamma_series(s, -1, x));
    return in_tail == upper ? share : 1 - share;
}

static double gamma_mass(double s, double log_gamma, double a, double b) {
    if (a > s)
        return gamma_share(s, log_gamma, a, true) - gamma_share(s, log_gamma, b, true);
    return gamma_share(s, log_gamma, b, false) - gamma_share(s, log_gamma, a, false);
}

/* In u = argus_room(x), the shape is sqrt(u) e^(slope u). */
static double argus_integral(double a, double b, double end, double slope) {
    const double from = argus_room(b, end), to = argus_room(a, end), factor = end * end / 2;
    const double gamma = sqrt(M_PI) / 2; /* of 3/2 */
    if (slope < -1)
        return factor * gamma * pow(-slope, -1.5) *
               gamma_mass(1.5, log(gamma), -slope * from, -slope * to);
    const double decay = fmin(slope, 0);
    return factor * (pow(to, 1.5) * exp(decay * to) * gamma_series(1.5, slope, to) -
                     pow(from, 1.5) * exp(decay * from) * gamma_series(1.5, slope, from));
}

static double polynomial_antiderivative(double x, const double *coefficients, int count) {
    double sum = 0;
    for (int i = count - 1; i >= 0; i--)
        sum = (sum + coefficients[i] / (i + 2)) * x;
    return (1 + sum) * x;
}

/* The difference of two arctangents, as one. */
static double breit_wigner_integral(double a, double b, double half_width) {
    return atan2(half_width * (b - a), half_width * half_width + a * b) / half_width;
}

static double shape_integral(const density *self, double a, double b) {
    const double *p = self->p;
    switch (self->kind) {
    case GAUSSIAN:
        return p[1] * bell_integral((a - p[0]) / p[1], (b - p[0]) / p[1]);
    case ASYMMETRIC_GAUSSIAN:
        return p[1] * bell_integral((a - p[0]) / p[1], fmin(b - p[0], 0) / p[1]) +
               p[2] * bell_integral(fmax(a - p[0], 0) / p[2], (b - p[0]) / p[2]);
    case BREIT_WIGNER:
        return breit_wigner_integral(a - p[0], b - p[0], p[1] / 2);
    case CRYSTAL_BALL:
        return p[1] * crystal_ball_integral((a - p[0]) / p[1], (b - p[0]) / p[1], p[2], p[3]);
    case ARGUS:
        return argus_integral(a, b, p[0], p[1]);
    case POLYNOMIAL:
        return polynomial_antiderivative(b, p, self->count) -
               polynomial_antiderivative(a, p, self->count);
    default:
        return gamma_mass(p[0] / 2, self->log_gamma, a / 2, b / 2);
    }
}

/* A grid stands in for a proof. The events themselves are checked when they are evaluated. */
static bool keeps_its_sign(const density *self, double low, double high) {
    enum { STEPS = 32 };
    for (int i = 0; i <= STEPS; i++)
        if (isnan(density_at(self, low + (high - low) * i / STEPS)))
            return false;
    return true;
}

static bool demands_are_met(const density *self, double low) {
    const double *p = self->p;
    switch (self->kind) {
    case ASYMMETRIC_GAUSSIAN:
        return p[1] > 0 && p[2] > 0;
    case CRYSTAL_BALL:
        return p[1] > 0 && p[2] != 0 && p[3] > 0;
    case ARGUS:
    case CHI_SQUARE:
        return p[0] > 0 && low >= 0;
    case POLYNOMIAL:
        return true;
    default:
        return p[1] > 0;
    }
}

bool normalise_density(density *self, double low, double high) {
    if (!demands_are_met(self, low))
        return false;
    self->log_gamma = self->kind == CHI_SQUARE ? lgamma(self->p[0] / 2) : 0;
    self->scale = 1 / shape_integral(self, low, high);
    if (!isfinite(self->scale) || self->scale == 0)
        return false;
    return self->kind == POLYNOMIAL ? keeps_its_sign(self, low, high) : self->scale > 0;
}

double density_mass(const density *self, double from, double to) {
    return self->scale * shape_integral(self, from, to);
}
