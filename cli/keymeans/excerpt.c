#include "cli/keymeans/excerpt.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "cli/keymeans/ranks.h"
#include "cli/keymeans/sample.h"

enum { MOST_ROWS = 20000, FEWEST_ROWS = 2000, MOST_VALUES = 1 << 23 };

/* This rank's points among `count` of all ranks'. */
static int64_t *pick_own(const job *whole, int64_t count, int64_t *own) {
    int64_t *picked = spread_rows(whole, count);
    *own = 0;
    for (int64_t i = 0; i < count; i++)
        if (job_holds(whole, picked[i]))
            picked[(*own)++] = picked[i] - whole->first;
    return picked;
}

static void copy_rows(const job *whole, const int64_t *picked, km_table *copy) {
    int64_t size = km_type_bytes(copy->type), row_bytes = copy->d * size;
    char *data = allocate(copy->n, (size_t)row_bytes);
    for (int64_t i = 0; i < copy->n; i++) {
        int64_t row = picked[i];
        const km_table *table = shard_of(&whole->files, &row);
        memcpy(data + i * row_bytes, (const char *)table->data + row * table->stride * size,
               (size_t)row_bytes);
    }
    copy->data = data;
    copy->stride = copy->d;
}

static void copy_sparse_rows(const job *whole, const int64_t *picked, km_table *copy) {
    const shards *files = &whole->files;
    const km_csr *all = files->count > 1 ? &files->joined : &whole->table->sparse;
    int64_t entries = 0;
    for (int64_t i = 0; i < copy->n; i++)
        entries += km_csr_count(all, picked[i], picked[i] + 1);
    needed(km_csr_open(&copy->sparse, copy->type, copy->n, entries) ? copy : NULL);
    for (int64_t i = 0; i < copy->n; i++)
        km_csr_copy_row(&copy->sparse, all, picked[i]);
}

static void cut_down(job *part, const job *whole, int64_t count) {
    km_table *copy = allocate(1, sizeof *copy);
    *copy =
        (km_table){.d = whole->table->d, .type = whole->table->type, .path = whole->table->path};
    part->picked = pick_own(whole, count, &copy->n);
    (whole->points.index_bytes ? copy_sparse_rows : copy_rows)(whole, part->picked, copy);
    copy->weights = whole->points.weights ? allocate(copy->n, sizeof(double)) : NULL;
    for (int64_t i = 0; copy->weights && i < copy->n; i++)
        copy->weights[i] = whole->points.weights[part->picked[i]];

    part->files = (shards){.count = 1, .tables = copy, .ends = &copy->n, .rows = count};
    part->points = km_table_points(copy);
    job_scale(part);
    part->n = ranks_total(&part->options, copy->n, &part->first);
    part->options.max_size =
        (int64_t)ceil((double)whole->options.max_size * (double)count / (double)whole->n);
}

bool open_excerpt(job *part, const job *whole, int64_t k) {
    *part = *whole;
    part->whole = whole;
    part->options.centroids_only = 0;
    part->options.progress_data = part;
    int64_t count = KM_MAX(KM_MIN(MOST_VALUES / whole->table->d, MOST_ROWS), FEWEST_ROWS);
    count = whole->points.index_bytes ? MOST_ROWS : count;
    if (count < whole->n)
        cut_down(part, whole, count);
    km_context_trim(whole->context);
    part->context = km_context_create();
    part->labels = allocate(part->points.n, sizeof *part->labels);
    job_make_room(part, KM_MIN(k, part->n));
    return ranks_agree(&part->options, part->context || KM_IO_FAIL(part->error, "out of memory"),
                       part->error);
}

void close_excerpt(job *part) {
    if (part->picked) {
        km_table *copy = part->files.tables;
        free((void *)copy->data);
        km_csr_free(&copy->sparse);
        free(copy->weights);
        free(copy);
        free(part->picked);
    }
    km_context_destroy(part->context);
    free(part->labels);
    free(part->centroids);
    free(part->model.centroids);
}

int64_t rows_that_count(const job *work) {
    int64_t count = 0, before = 0;
    for (int64_t i = 0; i < work->points.n; i++)
        count += !work->points.weights || work->points.weights[i] != 0;
    count = ranks_total(&work->options, count, &before);
    return work->options.sample ? KM_MIN(count, work->options.sample) : count;
}
