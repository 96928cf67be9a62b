/* A model joined to its events on one engine, and what the tool does with one. */
#pragma once

#include "demos/likelihood/model.h"

typedef struct likelihood {
    const model *shape;
    event_columns events;
    const likelihood_engine *engine;
    void *state;
    setting settings[MAX_NODES];
    int64_t evaluations;
} likelihood;

likelihood *open_likelihood(const model *shape, event_columns events, demo_target target);
void close_likelihood(likelihood *self);

/* The sum of the yields less the sum of the events' logarithms. Infinity where the values give no
 * density, or give an event none. */
double negative_log_likelihood(likelihood *self, const double *values);

/* Fills in every node's setting. Returns the first node that the values do not suit, or -1. */
int settle_nodes(const model *shape, const double *values, setting *settings);

/* The same at the start values, which it also gives. Fails, saying why, if they do not suit. */
void settle_at_start(const model *shape, double *values, setting *settings);

double total_yield(const model *shape, const setting *settings);

static inline bool is_free(const parameter *self) {
    return self->low < self->high;
}

static inline double within_limits(const parameter *self, double value) {
    return fmin(fmax(value, self->low), self->high);
}

/* Events drawn from the model at its start values, shared among the species as their yields are.
 * A count of 0 means the sum of the yields. Free the values. */
event_columns sample_events(const model *shape, int count, uint64_t seed);

/* An SVG picture with a panel for each variable: the events in bins, under the model. */
void plot_fit(FILE *out, const model *shape, const double *values, event_columns events, int bins);
