#include "demos/likelihood/fit.h"

/* Over a range that leaves out 0, a polynomial may be all positive or all negative. No search gets
 * from the one to the other: it runs off towards infinity, or into a limit. */
static bool may_need_other_sign(const model *shape, const node *at, const fit_result *result) {
    if (at->kind != NODE_DENSITY || at->density != POLYNOMIAL || at->count == 0)
        return false;
    bool stuck = result->status != FIT_CONVERGED;
    for (int c = 0; c < at->count; c++)
        stuck |= result->at_limit[at->parameters[c]];
    const variable *range = &shape->variables[at->variable];
    return stuck && (range->low > 0 || range->high < 0);
}

/* Makes the polynomial a line of the other sign, as far as the limits allow. */
static void change_sign(const model *shape, const node *at, bool positive, double *values) {
    const variable *range = &shape->variables[at->variable];
    const double nearest = range->low > 0 ? range->low : range->high;
    for (int c = 0; c < at->count; c++) {
        const int i = at->parameters[c];
        values[i] = within_limits(&shape->parameters[i], c == 0 && positive ? -2 / nearest : 0);
    }
}

static void try_other_sign(likelihood *function, int index, double *start, fit_result *best) {
    double other[MAX_PARAMETERS];
    memcpy(other, start, sizeof other);
    settle_nodes(function->shape, start, function->settings);
    const bool positive = function->settings[index].density.scale > 0;
    change_sign(function->shape, &function->shape->nodes[index], positive, other);
    if (!isfinite(negative_log_likelihood(function, other)))
        return;
    fit_result result;
    search_from(function, other, &result);
    if (result.minimum < best->minimum) {
        *best = result;
        memcpy(start, other, sizeof other);
    }
}

static bool depends_on(const model *shape, const node *at, int wanted) {
    for (int t = 0; t < at->count; t++)
        if ((at->kind != NODE_PRODUCT && at->parameters[t] == wanted) ||
            (at->kind != NODE_DENSITY && depends_on(shape, &shape->nodes[at->terms[t]], wanted)))
            return true;
    return false;
}

static void blame_empty_species(const model *shape, fit_result *result) {
    const node *species = species_of(shape);
    for (int t = 0; t < species->count && result->status == FIT_FLAT; t++) {
        const int yield = species->parameters[t];
        if (is_free(&shape->parameters[yield]) && fabs(result->values[yield]) < 0.5 &&
            depends_on(shape, &shape->nodes[species->terms[t]], result->culprit)) {
            result->status = FIT_EMPTY;
            result->culprit = yield;
        }
    }
}

void fit_model(likelihood *function, fit_result *result) {
    const model *shape = function->shape;
    double start[MAX_PARAMETERS] = {0};
    settle_at_start(shape, start, function->settings);
    search_from(function, start, result);
    for (int i = 0; i < shape->node_count; i++)
        if (may_need_other_sign(shape, &shape->nodes[i], result))
            try_other_sign(function, i, start, result);
    blame_empty_species(shape, result);
}
