/* A first pass makes the spans and looks for faults. Only repeated columns, or for the cosine
 * metric unsorted ones, take a second pass, which sorts and merges a copy of the entries. */
#include "pipeline/extras/sparse/tidy.h"

#include "core/extras/sparse/row.h"
#include "core/team.h"

#include <stdatomic.h>
#include <stdlib.h>

enum { PIECE_ROWS = 2048, PIECES_BETWEEN_LOOKS = 1024 };

typedef struct placed {
    int64_t column, entry;
} placed;

typedef struct tidying {
    const km_points *points;
    bool is_cosine;
    int64_t base; /* the first row's first entry */
    km_span_bits *spans;
    int32_t *columns; /* our own, or null */
    void *values;     /* the same */

    /* For each thread. */
    uint64_t *seen; /* [words] a bit a column, all 0 between rows */
    placed *order;  /* [longest] */
    int64_t words, longest;

    void (*take)(struct tidying *all, int64_t row, int member);
    int64_t first_piece;
    atomic_bool is_untidy;
    _Atomic int64_t faulty; /* the first such row, or n */
} tidying;

static inline int64_t index_at(const km_points *points, const void *array, int64_t i) {
    return points->index_bytes == 4 ? ((const int32_t *)array)[i] : ((const int64_t *)array)[i];
}

static inline int64_t start_of(const km_points *points, int64_t row) {
    return index_at(points, points->row_starts, row);
}

int64_t km_mean_width(const km_points *points) {
    double entries = (double)start_of(points, points->n) - (double)start_of(points, 0);
    return (int64_t)fmin(fmax(ceil(entries / (double)KM_MAX(points->n, 1)), 1), (double)points->d);
}

/* Sets the base, and the longest row. */
static void check_starts(km_data *data, tidying *all) {
    const km_points *points = all->points;
    km_workspace *ws = data->job->ws;
    all->base = start_of(points, 0);
    for (int64_t row = 0; row < points->n; row++) {
        long long begin = start_of(points, row), end = start_of(points, row + 1);
        if (begin < 0 || end < begin || end > KM_MOST_ENTRIES) {
            long long faulty = data->job->report->error_row = data->first + row;
            km_fail(
                ws, KM_ERROR_VALUE,
                "row %lld runs from entry %lld to %lld, but the rows' starts (indptr) must rise "
                "from 0 or more to under 2^39",
                faulty, begin, end);
            return;
        }
        all->longest = KM_MAX(all->longest, end - begin);
    }
    if (all->longest && (!points->data || !points->columns))
        km_fail(ws, KM_ERROR_ARGUMENT, "the rows have entries, but their data or columns are NULL");
}

static void note_fault(tidying *all, int64_t row) {
    int64_t first = all->faulty;
    while (row < first && !atomic_compare_exchange_weak(&all->faulty, &first, row))
        continue;
}

static bool is_allowed(double value) {
    return fabs(value) <= KM_MAX_VALUE;
}

static km_sparse_row row_of(const tidying *all, int64_t row) {
    const km_points *points = all->points;
    int64_t begin = km_span_begin(all->spans[row]);
    return (km_sparse_row){all->values ? km_row(points->type, all->values, 1, begin)
                                       : km_row(points->type, points->data, 1, all->base + begin),
                           all->columns ? all->columns + begin
                                        : (const int32_t *)points->columns + all->base + begin,
                           km_span_count(all->spans[row]), .type = points->type};
}

static bool has_repeats(const km_points *points, int64_t begin, int64_t end, uint64_t *seen) {
    uint64_t repeats = 0;
    for (int64_t e = begin; e < end; e++) {
        uint64_t column = (uint64_t)index_at(points, points->columns, e);
        repeats |= seen[column / 64] >> column % 64 & 1;
        seen[column / 64] |= UINT64_C(1) << column % 64;
    }
    for (int64_t e = begin; e < end; e++)
        seen[(uint64_t)index_at(points, points->columns, e) / 64] = 0;
    return repeats;
}

static void survey_row(tidying *all, int64_t row, int member) {
    const km_points *points = all->points;
    int64_t begin = start_of(points, row), end = start_of(points, row + 1), last = -1;
    bool is_sound = true, rises = true, has_length = false;
    for (int64_t e = begin; e < end; e++) {
        int64_t column = index_at(points, points->columns, e);
        double value = km_load_real(points->type, points->data, e);
        is_sound &= (uint64_t)column < (uint64_t)points->d && is_allowed(value);
        rises &= column > last;
        has_length |= value * value > 0;
        last = column;
        if (all->columns)
            all->columns[e - all->base] = (int32_t)column;
    }
    all->spans[row] = km_span_of(begin - all->base, KM_MIN(end - begin, points->d));
    if (!is_sound || (all->is_cosine && rises && !has_length))
        note_fault(all, row);
    else if (!rises && !all->is_untidy &&
             (all->is_cosine || has_repeats(points, begin, end, all->seen + member * all->words)))
        all->is_untidy = true;
}

static int compare_placed(const void *left, const void *right) {
    const placed *a = left, *b = right;
    if (a->column != b->column)
        return a->column < b->column ? -1 : 1;
    return (a->entry > b->entry) - (a->entry < b->entry);
}

/* A column's entries add up in the order in which they are stored, and in their own type. */
static void merge_row(tidying *all, int64_t row, int member) {
    const km_points *points = all->points;
    int64_t begin = start_of(points, row), count = start_of(points, row + 1) - begin;
    placed *order = all->order + member * all->longest;
    for (int64_t e = 0; e < count; e++)
        order[e] = (placed){index_at(points, points->columns, begin + e), begin + e};
    qsort(order, (size_t)count, sizeof *order, compare_placed);

    int64_t first = begin - all->base, next = first;
    bool is_sound = true;
    for (int64_t e = 0; e < count; next++) {
        int64_t column = order[e].column;
        double sum = km_load_real(points->type, points->data, order[e++].entry);
        for (; e < count && order[e].column == column; e++)
            sum = km_rounded(points->type,
                             sum + km_load_real(points->type, points->data, order[e].entry));
        all->columns[next] = (int32_t)column;
        km_store(points->type, all->values, next, sum);
        is_sound &= is_allowed(sum);
    }
    all->spans[row] = km_span_of(first, next - first);
    if (!is_sound || (all->is_cosine && isnan(km_sparse_length(row_of(all, row)))))
        note_fault(all, row);
}

static void take_piece(void *state, int64_t piece, int member) {
    tidying *all = state;
    int64_t begin = (all->first_piece + piece) * PIECE_ROWS;
    for (int64_t row = begin; row < KM_MIN(begin + PIECE_ROWS, all->faulty); row++)
        all->take(all, row, member);
}

static void take_rows(km_workspace *ws, tidying *all) {
    int64_t pieces = km_ceil_div(all->points->n, PIECE_ROWS);
    for (all->first_piece = 0; all->first_piece < pieces && !km_interrupted(ws);
         all->first_piece += PIECES_BETWEEN_LOOKS)
        km_team_run(ws->threads, KM_MIN(pieces - all->first_piece, PIECES_BETWEEN_LOOKS),
                    take_piece, all);
}

static void refuse_value(km_data *data, long long row, long long column, double value) {
    km_workspace *ws = data->job->ws;
    if (is_allowed(value) || !km_ok(ws))
        return;
    data->job->report->error_column = column;
    if (isfinite(value))
        km_fail(ws, KM_ERROR_VALUE, "row %lld, column %lld is %g, which is past the limit of 1e100",
                row, column, value);
    km_fail(ws, KM_ERROR_VALUE, "row %lld, column %lld is %s", row, column,
            isnan(value) ? "NaN" : "infinity");
}

static void refuse_row(km_data *data, const tidying *all) {
    const km_points *points = all->points;
    km_workspace *ws = data->job->ws;
    int64_t own = all->faulty;
    long long row = data->job->report->error_row = data->first + own;
    for (int64_t e = start_of(points, own); e < start_of(points, own + 1) && km_ok(ws); e++) {
        long long column = index_at(points, points->columns, e);
        if (column < 0 || column >= points->d)
            km_fail(ws, KM_ERROR_VALUE,
                    "row %lld has the column index %lld, which is not from 0 to %lld", row, column,
                    (long long)points->d - 1);
        refuse_value(data, row, column, km_load_real(points->type, points->data, e));
    }
    if (km_ok(ws)) {
        km_sparse_row merged = row_of(all, own);
        for (int64_t e = 0; e < merged.count; e++)
            refuse_value(data, row, merged.columns[e], km_entry_value(merged, e));
    }
    km_fail(ws, KM_ERROR_VALUE,
            "row %lld has length 0, so it has no direction for the cosine metric", row);
}

km_rows km_tidy_rows(km_data *data) {
    const km_points *points = &data->points;
    km_workspace *ws = data->job->ws;
    int64_t element = km_type_bytes(points->type), column_bytes = sizeof(int32_t);
    km_rows rows = km_dense_rows(points->type, NULL, (int64_t)sizeof(km_span_bits) / element);
    tidying all = {points, data->job->options.metric == KM_METRIC_COSINE, .faulty = points->n};
    check_starts(data, &all);
    if (!km_ok(ws))
        return rows;

    int64_t entries = start_of(points, points->n) - all.base;
    all.spans = km_alloc_host(ws, points->n * (int64_t)sizeof *all.spans);
    if (points->index_bytes != column_bytes || !entries)
        all.columns = km_alloc_host(ws, entries * column_bytes);
    if (!entries)
        all.values = km_alloc_host(ws, 0);
    all.words = km_ceil_div(points->d, 1024) * 16; /* no two threads on one cache line */
    all.seen = km_alloc_host(ws, ws->threads * all.words * (int64_t)sizeof *all.seen);
    all.take = survey_row;
    take_rows(ws, &all);

    /* It stops short of a faulty row, and may find an earlier one. */
    if (all.is_untidy) {
        all.columns = all.columns ? all.columns : km_alloc_host(ws, entries * column_bytes);
        all.values = km_alloc_host(ws, entries * element);
        all.order = km_alloc_host(ws, ws->threads * all.longest * (int64_t)sizeof *all.order);
        all.take = merge_row;
        take_rows(ws, &all);
    }
    if (km_ok(ws) && all.faulty < points->n)
        refuse_row(data, &all);
    rows.values = all.spans;
    rows.entries =
        (km_entries){all.values ? all.values : km_row(points->type, points->data, 1, all.base),
                     all.columns ? all.columns : (const int32_t *)points->columns + all.base, 0,
                     km_mean_width(points)};
    return rows;
}
