#include "pipeline/extras/tasks.h"

#include "core/queries.h"
#include "pipeline/extras/train.h"
#include "pipeline/score.h"

/* A table with a line for each row, on its way to the caller's array, which may be null. */
typedef struct table {
    char *array;
    int64_t line_bytes;
    void *buffer; /* for a slice's lines, unless they are written in place */
} table;

typedef void fill_fn(const km_job *job, km_model *model, km_chunk *slice, int64_t m, void **lines);

static void fill_tables(km_job *job, const km_request *request, fill_fn *fill, table tables[2]) {
    km_workspace *ws = job->ws;
    km_data data;
    void *centroids = km_open_with_centroids(&data, job, request);
    if (!centroids)
        return;
    km_model model = km_bare_model(&data, request->k);
    model.centroids = centroids;

    bool in_place = ws->device->shares_host_memory && tables[0].array &&
                    (tables[1].array || !tables[1].line_bytes);
    int64_t step = KM_MIN(data.chunk_rows, km_rows_between_looks(&data, &model));
    if (!in_place)
        step = KM_MIN(step, data.buffer_bytes / (tables[0].line_bytes + tables[1].line_bytes) + 1);
    for (table *t = tables; t < tables + 2 && !in_place; t++)
        t->buffer = km_alloc(ws, step * t->line_bytes);

    for (km_chunk *c = km_first_chunk(&data, KM_READS_ROWS); c; c = km_next_chunk(&data)) {
        for (int64_t begin = 0; begin < c->n && !km_interrupted(ws); begin += step) {
            km_chunk slice = km_slice(c, begin, step);
            void *lines[2], *places[2];
            for (int t = 0; t < 2; t++) {
                int64_t offset = (slice.first - data.first) * tables[t].line_bytes;
                places[t] = tables[t].array ? tables[t].array + offset : NULL;
                lines[t] = in_place ? places[t] : tables[t].buffer;
            }
            fill(job, &model, &slice, request->m, lines);
            for (int t = 0; t < 2; t++)
                km_copy(ws, places[t], lines[t], places[t] ? slice.n * tables[t].line_bytes : 0);
        }
    }
    km_note_route(job, &model);
    km_lap(job, &job->report->finish_ms);
}

static void fill_nearest(const km_job *job, km_model *model, km_chunk *slice, int64_t m,
                         void **lines) {
    job->stages.nearest(model, slice, &(km_scope){0}, m, lines[0], lines[1]);
}

void km_task_nearest(km_job *job, const km_request *request) {
    table tables[] = {{(char *)request->labels, request->m * 4, NULL},
                      {(char *)request->squared_distances, request->m * 8, NULL}};
    fill_tables(job, request, fill_nearest, tables);
}

static void fill_distances(const km_job *job, km_model *model, km_chunk *slice, int64_t m,
                           void **lines) {
    (void)m;
    job->stages.distances(model, slice, lines[0]);
}

void km_task_distances(km_job *job, const km_request *request) {
    int64_t line_bytes = request->k * km_type_bytes(km_real_type(request->points.type));
    fill_tables(job, request, fill_distances, (table[2]){{request->distances, line_bytes, NULL}});
}

void km_task_seed(km_job *job, const km_request *request) {
    int64_t k = request->k;
    km_data data;
    if (!km_data_open(&data, job, &request->points, km_training_demand(job, k)) ||
        !km_has_enough_points(&data, k))
        return;
    void *centroids = km_alloc(job->ws, k * km_bytes_a_centroid(&data));
    int64_t *rows = km_alloc_host(job->ws, k * (int64_t)sizeof(int64_t));
    if (!km_ok(job->ws))
        return;
    memset(rows, 0xff, (size_t)k * sizeof(int64_t)); /* -1, for a given start */
    km_choose_start(&data, k, centroids, rows);
    km_copy(job->ws, request->centroids, centroids, k * km_bytes_a_centroid(&data));
    if (request->rows)
        km_copy(job->ws, request->rows, rows, k * (int64_t)sizeof(int64_t));
}
