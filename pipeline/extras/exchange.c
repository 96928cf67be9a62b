/* The ranks first add up each line's greatest change, which bounds every entry of its sum. Entries
 * that small can share a word: integer addition keeps them apart. A bound of 0 sends nothing. */
#include "pipeline/extras/exchange.h"

enum { MOST_SLAB_ENTRIES = 1 << 20 };

#define UNPACKED (INT64_C(1) << 31) /* a change this large takes a word to itself */

/* The bits of an entry, its sign among them. */
static int field_bits(int64_t bound) {
    return bound >= UNPACKED ? 64 : km_bit_length((uint64_t)bound) + 1;
}

/* Turns `line` into its change, and gives the greatest magnitude in that, or UNPACKED. */
static int64_t take_change(int64_t *line, int64_t *sent, int64_t entries) {
    uint64_t greatest = 0;
    for (int64_t e = 0; e < entries; e++) {
        uint64_t change = (uint64_t)line[e] - (uint64_t)sent[e];
        sent[e] = line[e];
        line[e] = (int64_t)change;
        greatest = KM_MAX(greatest, KM_MIN(change, -change));
    }
    return (int64_t)KM_MIN(greatest, (uint64_t)UNPACKED);
}

/* `words` may be `line` or come before it. Both give the place after the line's words. */
static int64_t *pack(int64_t *words, const int64_t *line, int64_t entries, int bits) {
    for (int64_t first = 0; first < entries; first += 64 / bits) {
        uint64_t word = 0;
        for (int64_t e = first; e < KM_MIN(first + 64 / bits, entries); e++)
            word += (uint64_t)line[e] << (e - first) * bits;
        *words++ = (int64_t)word;
    }
    return words;
}

static int64_t *add_packed(int64_t *words, int64_t *line, int64_t entries, int bits) {
    for (int64_t first = 0; first < entries; first += 64 / bits) {
        uint64_t word = (uint64_t)*words++;
        for (int64_t e = first; e < KM_MIN(first + 64 / bits, entries); e++) {
            uint64_t change = (uint64_t)((int64_t)(word << (64 - bits)) >> (64 - bits));
            line[e] = (int64_t)((uint64_t)line[e] + change);
            word = (word - change) >> (bits - 1) >> 1;
        }
    }
    return words;
}

static void exchange_slab(km_job *job, const km_exchange *exchange, int64_t first, int64_t lines,
                          int64_t *slab, int64_t *bounds) {
    int64_t entries = exchange->entries, *words = slab;
    for (int64_t l = 0; l < lines; l++)
        bounds[l] =
            take_change(slab + l * entries, exchange->sent + (first + l) * entries, entries);
    km_allreduce(job, bounds, lines);
    for (int64_t l = 0; l < lines && km_ok(job->ws); l++)
        if (bounds[l])
            words = pack(words, slab + l * entries, entries, field_bits(bounds[l]));
    km_allreduce(job, slab, words - slab);
    words = slab;
    for (int64_t l = 0; l < lines && km_ok(job->ws); l++)
        if (bounds[l])
            words = add_packed(words, exchange->totals + (first + l) * entries, entries,
                               field_bits(bounds[l]));
}

void km_exchange_sums(km_job *job, km_exchange *exchange, const int64_t *own, int64_t *joined) {
    km_workspace *ws = job->ws;
    int64_t lines = exchange->lines, bytes = exchange->entries * (int64_t)sizeof *own;
    if (!exchange->sent) {
        exchange->sent = km_alloc_host(ws, lines * bytes);
        exchange->totals = km_alloc_host(ws, lines * bytes);
    }
    km_mark mark = km_take_mark(ws);
    int64_t step = KM_MIN(km_ceil_div(MOST_SLAB_ENTRIES, exchange->entries), lines);
    int64_t *slab = km_alloc_host(ws, step * bytes);
    int64_t *bounds = km_alloc_host(ws, step * (int64_t)sizeof *bounds);
    for (int64_t first = 0; first < lines && km_ok(ws); first += step) {
        int64_t count = KM_MIN(step, lines - first);
        km_fetch(ws, slab, own + first * exchange->entries, count * bytes);
        exchange_slab(job, exchange, first, count, slab, bounds);
    }
    km_copy(ws, joined, exchange->totals, lines * bytes);
    km_release(ws, mark);
}

const int64_t *km_sums_over_ranks(km_job *job, const km_model *model) {
    if (job->options.ranks == 1)
        return model->sums;
    int64_t *joined = km_alloc(job->ws, km_sum_bytes(model));
    km_exchange exchange = {.lines = model->k, .entries = model->layout.entries};
    km_exchange_sums(job, &exchange, model->sums, joined);
    return joined;
}
