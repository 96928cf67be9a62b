/* The CPU's reader. Only this folder knows how rows are stored, picked, standardised and
 * normalised. The rest of the engine gets coordinates in the centroids' type, or tiles. */
#ifndef KM_OPS_CPU_READER_READER_H
#define KM_OPS_CPU_READER_READER_H

#include "ops/cpu/build.h"
#include "ops/cpu/share.h"

/* One thread's view of some rows. */
typedef struct reader {
    km_rows rows;
    km_type type; /* of the coordinates: float32 or float64 */
    int64_t d;
    int64_t pitch, stored_bytes; /* from one stored row to the next, and of one */
    bool in_place;               /* the stored values are the coordinates */
    int member;
    void *room; /* for those of other rows */
} reader;

/* It has a vector to spare. */
KM_FN int64_t reading_room_bytes(const km_model *model) {
    return KM_MAX(model->d, READING_ROOM) * km_type_bytes(model->type) + 64;
}

KM_FN per_thread alloc_reading_rooms(const km_model *model) {
    return alloc_per_thread(model->ws, reading_room_bytes(model));
}

KM_FN reader reader_of(const km_model *model, const km_rows *rows, per_thread rooms, int member) {
    int64_t size = km_type_bytes(rows->type);
    return (reader){.rows = *rows,
                    .type = model->type,
                    .d = model->d,
                    .pitch = rows->stride * size,
                    .stored_bytes = model->d * size,
                    .in_place = rows->type == model->type && !km_is_scaled(rows),
                    .member = member,
                    .room = rooms.memory ? part_of(rooms, member) : NULL};
}

KM_FN reader centroid_reader(const km_model *model, const void *centroids, int member) {
    km_rows rows = km_dense_rows(model->type, centroids, model->d);
    return reader_of(model, &rows, (per_thread){0}, member);
}

KM_FN const char *stored_row(const reader *r, int64_t i) {
    return (const char *)r->rows.values + km_stored_row(&r->rows, i) * r->pitch;
}

/* Whether row i's coordinates are simply at values + i * pitch. */
KM_FN bool is_dense(const reader *r) {
    return r->in_place && !r->rows.picks;
}

/* The same reader, such that the compiler knows that and leaves the other cases out of a loop. */
KM_FN reader as_dense(reader r) {
    r.in_place = true;
    r.rows.picks = NULL;
    r.rows.lengths = NULL;
    return r;
}

/* Asks for the start of a row that will soon be read. The processor streams the rest. */
KM_FN void prefetch_row(const reader *r, int64_t i) {
    const char *row = stored_row(r, i);
    int64_t bytes = KM_MIN(r->stored_bytes, PREFETCH_ROW_BYTES);
    for (int64_t at = 0; at < bytes; at += 64)
        __builtin_prefetch(row + at);
    __builtin_prefetch(row + bytes - 1);
    if (r->rows.lengths)
        __builtin_prefetch(r->rows.lengths + km_stored_row(&r->rows, i));
}

KM_FN void prefetch_weight(const reader *r, int64_t i) {
    if (r->rows.weights)
        __builtin_prefetch(r->rows.weights + i);
}

/* For rows that are not in place: writes `count` coordinates of row i from column j, and anything
 * in a vector's room after them. Gives `to`. */
void *decode(const reader *r, int64_t i, int64_t j, int64_t count, void *to) IN_BUILD(decode);

/* The same for a whole row that is not scaled, into the room, and sooner. */
void *widen_row(const reader *r, int64_t i) IN_BUILD(widen_row);

/* Row i's coordinates. Like all that a reader gives, they last until its next read. */
KM_FN const void *read_row(const reader *r, int64_t i) {
    if (r->in_place)
        return stored_row(r, i);
    return km_is_scaled(&r->rows) ? decode(r, i, 0, r->d, r->room) : widen_row(r, i);
}

/* The coordinates of consecutive rows, up to row `end`. */
typedef struct row_run {
    const char *first;
    int64_t pitch, end;
} row_run;

/* Row `begin`, and as many of those up to `end` as is quick. */
row_run read_run(const reader *r, int64_t begin, int64_t end) IN_BUILD(read_run);

/* Short rows are decoded sooner in a batch than one by one. */
KM_FN bool reads_in_batches(const reader *r) {
    return !r->in_place && r->d < LEAST_LONG_ROW;
}

/* For such rows: up to BATCH_ROWS listed ones into the room, one after the other. */
void read_batch(const reader *r, const int32_t *rows, int count) IN_BUILD(read_batch);

/* Row rows[at], for each place of a list in turn. */
KM_FN const void *read_listed(const reader *r, const int32_t *rows, int count, int at) {
    if (!reads_in_batches(r))
        return read_row(r, rows[at]);
    if (at % BATCH_ROWS == 0)
        read_batch(r, rows + at, KM_MIN(count - at, BATCH_ROWS));
    return (const char *)r->room + at % BATCH_ROWS * r->d * km_type_bytes(r->type);
}

/* Of the magnitudes of those rows' coordinates. */
km_range read_range(const reader *r, int64_t begin, int64_t end) IN_BUILD(read_range);

#endif
