#include "ops/cpu/reader/repeats.h"

#include "core/random.h"

#include <stdatomic.h>

/* A hash table of rows, with open addressing, that threads fill together. */
typedef struct row_set {
    km_rows rows;
    int64_t pitch, bytes; /* from one stored row to the next, and of one */
    int64_t most, mask;
    atomic_int *slots; /* [mask + 1] one more than a distinct row's number, or 0 */
    int32_t *copies;   /* [most] */
    int32_t *picks;    /* [most] */
    int32_t *of;
    _Alignas(64) atomic_int count; /* over `most` when the set has overflowed */
} row_set;

/* False when memory is short. */
static bool alloc_row_set(row_set *set, const km_model *model, const km_rows *rows, int64_t most) {
    int64_t size = km_type_bytes(rows->type), slots = INT64_C(2)
                                                      << km_bit_length((uint64_t)most - 1);
    int32_t *memory = (int32_t *)km_cpu_try_alloc_large(model->ws, (slots + 2 * most) * 4);
    if (!memory)
        return false;
    km_fill(model->ws, memory, 0, (slots + most) * 4);
    *set = (row_set){.rows = *rows,
                     .pitch = rows->stride * size,
                     .bytes = model->d * size,
                     .most = most,
                     .mask = slots - 1,
                     .slots = (atomic_int *)memory,
                     .copies = memory + slots,
                     .picks = memory + slots + most};
    return true;
}

/* The next eight of the `left` bytes, or all of them, in loads that may overlap. */
KM_FN uint64_t word_at(const unsigned char *from, int64_t left) {
    if (left < 4)
        return from[0] | from[left / 2] << 8 | from[left - 1] << 16;
    uint32_t low, high;
    memcpy(&low, from, 4);
    memcpy(&high, from + KM_MIN(left, 8) - 4, 4);
    return low | (uint64_t)high << 32;
}

KM_FN const unsigned char *bytes_of(const row_set *set, int64_t stored) {
    return (const unsigned char *)set->rows.values + stored * set->pitch;
}

KM_FN bool are_equal(const unsigned char *a, const unsigned char *b, int64_t bytes) {
    return bytes <= 8 ? word_at(a, bytes) == word_at(b, bytes) : !memcmp(a, b, (size_t)bytes);
}

KM_FN uint64_t hash_of(const row_set *set, int64_t i) {
    const unsigned char *row = bytes_of(set, km_stored_row(&set->rows, i));
    uint64_t hash = 0;
    for (int64_t at = 0; at < set->bytes; at += 8)
        hash = km_mix(hash, word_at(row + at, set->bytes - at));
    return hash;
}

/* The number of the distinct row that stands for row i, or -1 when the set is full. */
KM_FN int32_t find_or_add(row_set *set, int64_t i, uint64_t hash) {
    int64_t stored = km_stored_row(&set->rows, i), bytes = set->bytes;
    const unsigned char *row = bytes_of(set, stored);
    for (;; hash++) {
        atomic_int *slot = &set->slots[hash & (uint64_t)set->mask];
        int32_t found = *slot;
        if (found && are_equal(row, bytes_of(set, set->picks[found - 1]), bytes))
            return found - 1;
        if (!found) {
            int32_t number = set->count++;
            if (number >= set->most)
                return -1;
            set->picks[number] = (int32_t)stored;
            atomic_compare_exchange_strong(slot, &found, number + 1);
            return number;
        }
    }
}

/* Chao's estimate of the distinct rows, from those that a sample holds once and twice. It tends to
 * be low, so it must be half of what is allowed. */
static bool seems_to_repeat(const km_model *model, const km_chunk *chunk) {
    km_mark mark = km_take_mark(model->ws);
    int64_t samples = (int64_t)(REPEAT_SAMPLING * sqrt((double)chunk->n)), once = 0, twice = 0;
    row_set set;
    if (!alloc_row_set(&set, model, &chunk->rows, samples))
        return false;
    for (int64_t s = 0; s < samples; s++) {
        int64_t i = (int64_t)(km_draw(0, s) * (double)chunk->n);
        set.copies[find_or_add(&set, i, hash_of(&set, i))]++;
    }
    for (int64_t number = 0; number < set.count; number++) {
        once += set.copies[number] == 1;
        twice += set.copies[number] == 2;
    }
    km_release(model->ws, mark);
    return (set.count + once * once / (2 * twice + 2)) * 2 * LEAST_COPIES <= chunk->n;
}

/* A look-up is three loads in a chain, so a group of rows takes each of them together. */
static void repeats_turn(void *state, const turn *own) {
    enum { GROUP = 64 };
    row_set *set = state;
    for (int64_t first = own->begin; first < own->end && set->count <= set->most; first += GROUP) {
        int64_t count = KM_MIN(own->end - first, GROUP);
        uint64_t hash[GROUP];
        for (int64_t at = 0; at < count; at++) {
            hash[at] = hash_of(set, first + at);
            __builtin_prefetch(&set->slots[hash[at] & (uint64_t)set->mask]);
        }
        for (int64_t at = 0; at < count; at++) {
            int32_t found = set->slots[hash[at] & (uint64_t)set->mask];
            if (found)
                __builtin_prefetch(bytes_of(set, set->picks[found - 1]));
        }
        for (int64_t at = 0; at < count; at++)
            set->of[first + at] = find_or_add(set, first + at, hash[at]);
    }
}

typedef struct copy_count {
    const row_set *set;
    int64_t length; /* of a turn */
} copy_count;

/* Each turn counts in its own part of the slots, which have done their work. */
static void count_turn(void *state, const turn *own) {
    const copy_count *job = state;
    const row_set *set = job->set;
    int64_t count = set->count;
    int32_t *copies = (int32_t *)set->slots + own->begin / job->length * count;
    memset(copies, 0, (size_t)count * sizeof *copies);
    for (int64_t i = own->begin; i < own->end; i++)
        copies[set->of[i]]++;
    km_cpu_lock(own);
    for (int64_t number = 0; number < count; number++)
        set->copies[number] += copies[number];
    km_cpu_unlock(own);
}

/* False when the distinct rows are too many. */
static bool fill_row_set(row_set *set, const km_model *model, const km_chunk *chunk) {
    km_workspace *ws = model->ws;
    km_cpu_share(ws, row_pass(model, chunk), repeats_turn, set);
    if (!km_ok(ws) || set->count > set->most)
        return false;
    int64_t length = km_ceil_div(chunk->n, KM_MIN(ws->threads, set->mask / set->count));
    km_cpu_share(ws, (workload){chunk->n, 2, .length = length}, count_turn,
                 &(copy_count){set, length});
    return km_ok(ws);
}

repeats km_cpu_find_repeats(const km_model *model, const km_chunk *chunk) {
    km_workspace *ws = model->ws;
    if (chunk->n < LEAST_REPEATED_ROWS || !seems_to_repeat(model, chunk))
        return (repeats){.of = NULL};
    km_mark mark = km_take_mark(ws);
    int32_t *of = (int32_t *)km_cpu_try_alloc_large(ws, chunk->n * 4);
    row_set set;
    if (of && alloc_row_set(&set, model, &chunk->rows, chunk->n / LEAST_COPIES)) {
        set.of = of;
        km_rows picked = chunk->rows;
        picked.picks = set.picks;
        picked.weights = NULL;
        if (fill_row_set(&set, model, chunk))
            return (repeats){{.rows = picked, .n = set.count}, set.copies, of};
    }
    km_release(ws, mark);
    return (repeats){.of = NULL};
}
