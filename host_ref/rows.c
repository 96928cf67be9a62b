/* The stages before and after the loop: each is one plain pass over the rows. */
#include "host_ref/host_ref.h"

static km_needs needs(const km_model *model, const km_rows *rows) {
    (void)model, (void)rows;
    return (km_needs){0, 0};
}

static void lengths(km_model *model, km_chunk *chunk, double *out) {
    for (int64_t i = 0; i < chunk->n; i++)
        out[i] = km_length(km_point_at(&chunk->rows, i), model->d);
}

static km_range scan(km_model *model, km_chunk *chunk) {
    km_range range = km_range_empty();
    for (int64_t i = 0; i < chunk->n; i++)
        range = km_range_union(range, km_range_of_point(km_point_at(&chunk->rows, i), model->d));
    return range;
}

static km_census weigh(km_model *model, km_chunk *chunk) {
    km_census census = km_census_of(0);
    (void)model;
    for (int64_t i = 0; i < chunk->n; i++)
        census = km_census_union(census, km_census_of(chunk->rows.weights[i]));
    return census;
}

static void gather(km_model *model, km_chunk *chunk, void *out) {
    for (int64_t i = 0; i < chunk->n; i++)
        km_read_point(km_point_at(&chunk->rows, i), model->d, km_centroid(model, out, i));
}

static void measure(km_model *model, km_chunk *chunk, km_exact *inertia) {
    for (int64_t i = 0; i < chunk->n; i++) {
        const void *own = km_centroid(model, model->centroids, chunk->labels[i]);
        chunk->nearest[i] = km_distance_to(km_point_at(&chunk->rows, i), own, model->d);
        km_exact_add(inertia, km_weighted(chunk->rows.weights, i, chunk->nearest[i]));
    }
    km_exact_carry(inertia);
}

static void count(km_model *model, km_chunk *chunk, int64_t *sizes) {
    (void)model;
    for (int64_t i = 0; i < chunk->n; i++)
        sizes[chunk->labels[i]]++;
}

void km_ref_row_stages(km_stages *stages) {
    stages->needs = needs;
    stages->lengths = lengths;
    stages->scan = scan;
    stages->weigh = weigh;
    stages->gather = gather;
    stages->measure = measure;
    stages->count = count;
}
