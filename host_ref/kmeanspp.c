/* Greedy k-means++ as plain loops. Read `seed`, near the end, first. */
#include "host_ref/host_ref.h"

static double lowered(const km_model *model, const km_chunk *chunk, int64_t i, const void *centre) {
    double distance = km_distance_to(km_point_at(&chunk->rows, i), centre, model->d);
    return KM_MIN(distance, chunk->nearest[i]);
}

static void lower(km_model *model, km_chunk *chunk, const void *centre, km_exact *total) {
    for (int64_t i = 0; i < chunk->n; i++) {
        chunk->nearest[i] = lowered(model, chunk, i, centre);
        km_exact_add(total, km_weighted(chunk->rows.weights, i, chunk->nearest[i]));
    }
    km_exact_carry(total);
}

static void potentials(km_model *model, km_chunk *chunk, const void *centres, int64_t trials,
                       km_exact *totals) {
    for (int64_t t = 0; t < trials; t++) {
        const void *centre = km_centroid(model, centres, t);
        for (int64_t i = 0; i < chunk->n; i++)
            km_exact_add(&totals[t],
                         km_weighted(chunk->rows.weights, i, lowered(model, chunk, i, centre)));
        km_exact_carry(&totals[t]);
    }
}

int64_t km_ref_locate(const double *values, const double *weights, int64_t n,
                      const km_exact *target) {
    /* Comparing costs more than adding, so go by long strides, and then by ever shorter ones. */
    km_exact prefix = {{0}};
    int64_t row = 0;
    for (int64_t stride = 4096; stride > 0; stride /= 16) {
        while (row + stride <= n) {
            km_exact further = prefix;
            for (int64_t i = row; i < row + stride; i++)
                km_exact_add(&further, km_weighted(weights, i, values[i]));
            km_exact_carry(&further);
            if (km_exact_compare(&further, target) > 0)
                break;
            prefix = further;
            row += stride;
        }
    }
    return row;
}

static void locate(km_model *model, km_chunk *chunk, const km_exact *total, const km_exact *targets,
                   int64_t trials, int64_t *rows) {
    (void)model, (void)total;
    for (int64_t t = 0; t < trials; t++)
        rows[t] = km_ref_locate(chunk->nearest, chunk->rows.weights, chunk->n, &targets[t]);
}

static const void *as_centre(km_model *model, const km_chunk *chunk, int64_t row) {
    km_read_point(km_point_at(&chunk->rows, row), model->d, model->centroids);
    return model->centroids;
}

static int64_t seed(km_model *model, km_chunk *chunk, const double *draws, int64_t trials,
                    int64_t steps, int64_t *picks) {
    for (int64_t step = 0; step < steps; step++) {
        km_exact total = {{0}}, least = {{0}};
        lower(model, chunk, as_centre(model, chunk, picks[step]), &total);
        if (km_exact_length(&total) == 0)
            return step;
        for (int64_t t = 0; t < trials; t++) {
            km_exact target = km_exact_fraction(&total, draws[step * trials + t]);
            int64_t row = km_ref_locate(chunk->nearest, chunk->rows.weights, chunk->n, &target);
            km_exact potential = {{0}};
            if (trials > 1)
                potentials(model, chunk, as_centre(model, chunk, row), 1, &potential);
            if (t == 0 || km_exact_compare(&potential, &least) < 0) {
                least = potential;
                picks[step + 1] = row;
            }
        }
    }
    return steps;
}

void km_ref_seeding_stages(km_stages *stages) {
    stages->lower = lower;
    stages->potentials = potentials;
    stages->locate = locate;
    stages->seed = seed;
}
