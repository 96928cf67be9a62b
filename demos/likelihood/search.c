/* NLopt's SLSQP does the search, in units of each parameter's width, so that a yield of a million
 * and a slope of a thousandth look alike to it. The Hessian then gives the errors, and says whether
 * the search has to go on. */
#include "demos/likelihood/search.h"

#include "demos/likelihood/derivatives.h"

#include <nlopt.h>
#include <stdlib.h>

#define CLOSE_ENOUGH 1e-4 /* over the minimum; one standard error is 0.5 */

enum { MOST_ROUNDS = 8, MOST_STEPS = 1000 };

typedef struct search {
    probe at;
    int free[MAX_PARAMETERS], count;
    double origin[MAX_PARAMETERS], origin_height; /* where the round began */
} search;

static const parameter *free_parameter(const search *self, int a) {
    return &self->at.function->shape->parameters[self->free[a]];
}

static void move_to(search *self, const double *offsets) {
    for (int a = 0; a < self->count; a++) {
        const int i = self->free[a];
        const double value = self->origin[a] + offsets[a] * self->at.widths[i];
        self->at.values[i] = within_limits(free_parameter(self, a), value);
    }
    self->at.centre = negative_log_likelihood(self->at.function, self->at.values);
}

static double objective(unsigned count, const double *offsets, double *gradient, void *user) {
    search *self = user;
    move_to(self, offsets);
    for (unsigned a = 0; gradient && a < count; a++) {
        const int i = self->free[a];
        gradient[a] =
            isfinite(self->at.centre) ? slope_along(&self->at, i) * self->at.widths[i] : 0;
    }
    return self->at.centre - self->origin_height;
}

/* Whatever else NLopt reports, it leaves its best point, and the Hessian is the judge of that. */
static void descend(search *self) {
    double offsets[MAX_PARAMETERS] = {0}, lows[MAX_PARAMETERS], highs[MAX_PARAMETERS], least = 0;
    self->origin_height = self->at.centre;
    for (int a = 0; a < self->count; a++) {
        const int i = self->free[a];
        self->origin[a] = self->at.values[i];
        lows[a] = (free_parameter(self, a)->low - self->origin[a]) / self->at.widths[i];
        highs[a] = (free_parameter(self, a)->high - self->origin[a]) / self->at.widths[i];
    }
    nlopt_opt minimiser = nlopt_create(NLOPT_LD_SLSQP, self->count);
    nlopt_set_min_objective(minimiser, objective, self);
    nlopt_set_lower_bounds(minimiser, lows);
    nlopt_set_upper_bounds(minimiser, highs);
    nlopt_set_ftol_abs(minimiser, CLOSE_ENOUGH / 1000);
    nlopt_set_maxeval(minimiser, MOST_STEPS);
    if (!minimiser || nlopt_optimize(minimiser, offsets, &least) == NLOPT_OUT_OF_MEMORY)
        demo_fail("out of memory for the minimiser");
    nlopt_destroy(minimiser);
    move_to(self, offsets);
}

static void measure_widths(search *self) {
    for (int a = 0; a < self->count; a++)
        measure_width(&self->at, self->free[a]);
}

/* v becomes L^-1 v, for the first `size` rows of a triangle. Returns its squared length, which is
 * v' H^-1 v when H = L L'. */
static double solve_triangle(const double *lower, int stride, int size, double *v) {
    double length = 0;
    for (int a = 0; a < size; a++) {
        for (int b = 0; b < a; b++)
            v[a] -= lower[a * stride + b] * v[b];
        v[a] /= lower[a * stride + a];
        length += v[a] * v[a];
    }
    return length;
}

/* Cholesky's H = L L', in place. Returns the row at which H is not positive definite, or -1. A row
 * that the earlier ones explain to within the error of the differences counts as such. */
static int factor_hessian(double *hessian, int count) {
    for (int a = 0; a < count; a++) {
        double *row = hessian + a * count;
        const double rest = row[a] - solve_triangle(hessian, count, a, row);
        if (!(rest > 1e-6 * fabs(row[a]) && rest > 1e-10 && isfinite(rest)))
            return a;
        row[a] = sqrt(rest);
    }
    return -1;
}

/* Lists the parameters that are clear of their limits, with their slopes. One that is at a limit
 * adds to the distance if the function falls away from that limit. */
static int list_clear(search *self, fit_result *result, int *listed, double *slopes) {
    int count = 0;
    for (int a = 0; a < self->count; a++) {
        const int i = self->free[a];
        const double step = CURVATURE_STEP * self->at.widths[i];
        const double slope = slope_along(&self->at, i) * self->at.widths[i];
        const bool at_low = result->values[i] - step < free_parameter(self, a)->low;
        const bool at_high = result->values[i] + step > free_parameter(self, a)->high;
        result->at_limit[i] = at_low || at_high;
        result->errors[i] = NAN;
        if (!result->at_limit[i]) {
            listed[count] = i;
            slopes[count++] = slope;
        } else if (at_low == (slope < 0)) {
            result->distance += slope * slope / 2;
        }
    }
    return count;
}

/* A slope that levels off for ever can pass the Hessian's test. So this takes a whole error's step
 * either way in listed parameter a, the others following as the Hessian says, and asks for a rise.
 * If it finds a lower point it moves there. */
static bool rises_around(search *self, const int *listed, int count, const double *lower, int a) {
    double step[MAX_PARAMETERS] = {0}, values[MAX_PARAMETERS];
    step[a] = 1;
    const double error = sqrt(solve_triangle(lower, count, count, step));
    for (int b = count - 1; b >= 0; b--) {
        for (int c = b + 1; c < count; c++)
            step[b] -= lower[c * count + b] * step[c];
        step[b] /= lower[b * count + b];
    }
    const model *shape = self->at.function->shape;
    const size_t bytes = shape->parameter_count * sizeof *values;
    for (int side = 1; side >= -1; side -= 2) {
        memcpy(values, self->at.values, bytes);
        for (int b = 0; b < count; b++) {
            const int i = listed[b];
            values[i] = within_limits(&shape->parameters[i],
                                      values[i] + side * step[b] / error * self->at.widths[i]);
        }
        const double height = negative_log_likelihood(self->at.function, values);
        if (height > self->at.centre + CLOSE_ENOUGH)
            continue;
        if (height < self->at.centre) {
            memcpy(self->at.values, values, bytes);
            self->at.centre = height;
        }
        return false;
    }
    return true;
}

static fit_status assess(search *self, fit_result *result) {
    int listed[MAX_PARAMETERS];
    double slopes[MAX_PARAMETERS];
    result->distance = 0;
    const int count = list_clear(self, result, listed, slopes);
    double *hessian = demo_allocate((size_t)count * count, sizeof *hessian);
    measure_hessian(&self->at, listed, count, hessian);

    int flat = factor_hessian(hessian, count);
    if (flat < 0)
        result->distance += solve_triangle(hessian, count, count, slopes) / 2;
    for (int a = 0; a < count && flat < 0 && result->distance < CLOSE_ENOUGH; a++)
        flat = rises_around(self, listed, count, hessian, a) ? -1 : a;
    if (flat >= 0) {
        result->culprit = listed[flat];
        free(hessian);
        return FIT_FLAT;
    }
    for (int a = 0; a < count; a++) {
        double axis[MAX_PARAMETERS] = {0};
        axis[a] = self->at.widths[listed[a]];
        result->errors[listed[a]] = sqrt(solve_triangle(hessian, count, count, axis));
    }
    free(hessian);
    return result->distance < CLOSE_ENOUGH ? FIT_CONVERGED : FIT_STALLED;
}

void search_from(likelihood *function, const double *start, fit_result *result) {
    const model *shape = function->shape;
    *result = (fit_result){.status = FIT_CONVERGED};
    search self = {.at = {.function = function, .values = result->values}};
    for (int i = 0; i < shape->parameter_count; i++) {
        result->values[i] = start[i];
        if (is_free(&shape->parameters[i]))
            self.free[self.count++] = i;
    }
    self.at.centre = negative_log_likelihood(function, result->values);

    measure_widths(&self);
    for (int round = 0; round < MOST_ROUNDS && self.count > 0; round++) {
        descend(&self);
        measure_widths(&self);
        result->status = assess(&self, result);
        const bool no_progress = round > 0 && self.at.centre >= self.origin_height;
        if (result->status == FIT_CONVERGED || no_progress)
            break;
    }
    result->minimum = self.at.centre;
}
