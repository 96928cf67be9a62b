/* What the stages on sparse rows do to one item. No item's result depends on another's, so an
 * engine supplies a single function: a loop over km_sparse_item. */
#ifndef KM_CORE_EXTRAS_SPARSE_PASS_H
#define KM_CORE_EXTRAS_SPARSE_PASS_H

#include "core/extras/sparse/distance.h"
#include "core/queries.h"

#define KM_BLOCK_TERMS 512 /* that one item adds to an exact sum */
#define KM_BAND_ROWS 16384

typedef enum km_sparse_step {
    /* The items are rows. */
    KM_SPARSE_ASSIGN,
    KM_SPARSE_NEAREST, /* into `labels` and `out` */
    KM_SPARSE_MEASURE,
    KM_SPARSE_LOWER, /* by centroid `centre`, into `out` */
    KM_SPARSE_ADD,   /* to `sums` */
    KM_SPARSE_MOVE,  /* between `sums`, to `labels` */
    KM_SPARSE_LENGTH,
    KM_SPARSE_SCAN, /* `out` is a km_range whose least has its bits inverted */
    KM_SPARSE_GATHER,

    KM_SPARSE_DISTANCE, /* cells of an n-by-k table */
    KM_SPARSE_TOTAL,    /* blocks of rows, whose weighted `terms` go to the km_exact `out` */
    KM_SPARSE_SQUARE,   /* blocks of each centroid, into `squares`, which are 0 at first */
    KM_SPARSE_FINISH,   /* centroids' squares */
    KM_SPARSE_UPDATE    /* runs of `count` of the k * d coordinates */
} km_sparse_step;

typedef struct km_sparse_pass {
    km_sparse_step step;
    bool is_literal;     /* no filter and no shortcut, as the oracle has it */
    int64_t begin, end;  /* items */
    int64_t work;        /* of an item, in entries read */
    km_squares *squares; /* [k] */
    int64_t centre, count;
    const double *terms;
    int32_t *labels;
    int64_t *sums;
    void *out;
} km_sparse_pass;

/* The distance to centroid c, or perhaps infinity if it exceeds `bar`. */
KM_COLD_FN double km_distance_within(const km_model *model, const km_sparse_pass *pass,
                                     km_sparse_row row, int64_t c, double bar) {
    const void *centroid = km_centroid(model, model->centroids, c);
    if (pass->is_literal)
        return km_literal_distance(row, centroid, &pass->squares[c]);
    if (bar < INFINITY && km_is_beyond(row, centroid, &pass->squares[c], bar))
        return INFINITY;
    return km_sparse_distance(row, centroid, &pass->squares[c]);
}

/* Puts centroid c among the m nearest so far, which all have lower indices, if it belongs there. */
KM_FN void km_rank_centroid(int32_t c, double distance, int64_t m, int32_t *labels,
                            double *distances) {
    for (int64_t place = m - 1; place >= 0 && distance < distances[place]; place--) {
        if (place + 1 < m) {
            labels[place + 1] = labels[place];
            distances[place + 1] = distances[place];
        }
        labels[place] = c;
        distances[place] = distance;
    }
}

KM_FN void km_clear_ranking(int64_t m, int32_t *labels, double *distances) {
    for (int64_t place = 0; place < m; place++) {
        labels[place] = -1;
        distances[place] = INFINITY;
    }
}

KM_FN void km_sparse_nearest(const km_model *model, const km_sparse_pass *pass, km_sparse_row row,
                             int64_t m, int32_t *labels, double *distances) {
    km_clear_ranking(m, labels, distances);
    for (int32_t c = 0; c < model->k; c++)
        km_rank_centroid(c, km_distance_within(model, pass, row, c, distances[m - 1]), m, labels,
                         distances);
}

KM_FN void km_raise_atomically(uint64_t *cell, uint64_t value) {
#ifdef __CUDA_ARCH__
    if (value > *(volatile uint64_t *)cell)
        atomicMax((unsigned long long *)cell, (unsigned long long)value);
#else
    uint64_t seen = __atomic_load_n(cell, __ATOMIC_RELAXED);
    while (value > seen && !__atomic_compare_exchange_n(cell, &seen, value, true, __ATOMIC_RELAXED,
                                                        __ATOMIC_RELAXED))
        continue;
#endif
}

KM_FN void km_scan_sparse_row(km_sparse_row row, km_range *all) {
    km_range range = km_range_empty();
    for (int64_t e = 0; e < row.count; e++)
        range = km_range_union(range, km_range_of(km_entry_value(row, e)));
    km_raise_atomically(&all->least, ~range.least);
    km_raise_atomically(&all->greatest, range.greatest);
}

KM_FN void km_sparse_row_item(const km_model *model, const km_chunk *chunk,
                              const km_sparse_pass *pass, int64_t i) {
    km_sparse_row row = km_any_row_at(&chunk->rows, model->d, i);
    const km_layout *layout = &model->layout;
    double *out = (double *)pass->out, distance = 0;
    int64_t m = pass->count;
    switch (pass->step) {
    case KM_SPARSE_ASSIGN:
        km_sparse_nearest(model, pass, row, 1, &chunk->labels[i], &distance);
        break;
    case KM_SPARSE_NEAREST:
        km_sparse_nearest(model, pass, row, m, pass->labels + i * m, out + i * m);
        break;
    case KM_SPARSE_MEASURE:
        chunk->nearest[i] = km_distance_within(model, pass, row, chunk->labels[i], INFINITY);
        break;
    case KM_SPARSE_LOWER:
        distance = km_distance_within(model, pass, row, pass->centre, chunk->nearest[i]);
        out[i] = KM_MIN(distance, chunk->nearest[i]);
        break;
    case KM_SPARSE_ADD:
        km_add_sparse_row(layout, row, 1, pass->sums + (int64_t)chunk->labels[i] * layout->entries);
        break;
    case KM_SPARSE_MOVE:
        for (int end = 0; end < 2 && chunk->labels[i] != pass->labels[i]; end++) {
            int64_t c = end ? pass->labels[i] : chunk->labels[i];
            km_add_sparse_row(layout, row, end ? 1 : -1, pass->sums + c * layout->entries);
        }
        break;
    case KM_SPARSE_LENGTH:
        out[i] = km_sparse_length(row);
        break;
    case KM_SPARSE_SCAN:
        km_scan_sparse_row(row, (km_range *)pass->out);
        break;
    default:
        km_scatter_row(row, km_centroid(model, pass->out, i));
    }
}

/* Adds one block of n terms to `total`, with no carry: weighted values, or else squares. */
KM_FN void km_add_block(km_exact *total, km_type type, const void *values, const double *weights,
                        bool squared, int64_t n, int64_t block) {
    km_exact own = {{0}};
    for (int64_t i = block * KM_BLOCK_TERMS; i < KM_MIN((block + 1) * KM_BLOCK_TERMS, n); i++) {
        double value = km_load_real(type, values, i);
        if (value != 0)
            km_exact_add(&own, squared ? km_product(value, value) : km_weighted(weights, i, value));
    }
    for (int t = 0; t < KM_EXACT_DIGITS; t++)
        km_add_atomically(&total->digit[t], own.digit[t]);
}

/* km_next_coordinate for a run of cells, of which most have nothing to divide. */
KM_FN void km_update_cells(const km_model *model, const int64_t *sums, int64_t cell, int64_t end) {
    for (int64_t c = cell / model->d; cell < end; c++) {
        const int64_t *own = sums + c * model->layout.entries;
        bool has_members = km_members(&model->layout, own) != 0;
        for (int64_t j = cell - c * model->d; j < model->d && cell < end; j++, cell++) {
            bool is_zero = has_members && km_sum_is_blank(&model->layout, own + j);
            km_store(model->type, model->next, cell,
                     is_zero ? 0 : km_next_coordinate(model, sums, cell));
        }
    }
}

/* A band of rows meets one centroid after another, so that the centroid stays in the cache. */
KM_FN void km_store_distance(const km_model *model, const km_chunk *chunk,
                             const km_sparse_pass *pass, int64_t item) {
    int64_t first = item / (KM_BAND_ROWS * model->k) * KM_BAND_ROWS, at = item - first * model->k;
    int64_t rows = KM_MIN(chunk->n - first, KM_BAND_ROWS), i = first + at % rows, c = at / rows;
    km_sparse_row row = km_any_row_at(&chunk->rows, model->d, i);
    km_store(model->type, pass->out, i * model->k + c,
             sqrt(km_distance_within(model, pass, row, c, INFINITY)));
}

KM_FN void km_sparse_item(const km_model *model, const km_chunk *chunk, const km_sparse_pass *pass,
                          int64_t i) {
    switch (pass->step) {
    case KM_SPARSE_DISTANCE:
        km_store_distance(model, chunk, pass, i);
        break;
    case KM_SPARSE_TOTAL:
        km_add_block((km_exact *)pass->out, KM_FLOAT64, pass->terms, chunk->rows.weights, false,
                     chunk->n, i);
        break;
    case KM_SPARSE_SQUARE: {
        int64_t blocks = km_ceil_div(model->d, KM_BLOCK_TERMS), c = i / blocks;
        km_add_block(&pass->squares[c].exact, model->type, km_centroid(model, model->centroids, c),
                     NULL, true, model->d, i % blocks);
        break;
    }
    case KM_SPARSE_FINISH:
        km_finish_squares(&pass->squares[i]);
        break;
    case KM_SPARSE_UPDATE:
        km_update_cells(model, pass->sums, i * pass->count,
                        KM_MIN((i + 1) * pass->count, model->k * model->d));
        break;
    default:
        km_sparse_row_item(model, chunk, pass, i);
    }
}

#endif
