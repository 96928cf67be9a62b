/* The second half of a step: each row is added to its half of its bud. */
#include "ops/cpu/grow/products.h"

enum { MOST_SHORT_ROWS = INT16_MAX / KM_MOST_CODE }; /* whose sum an int16 holds */

typedef struct halves_job {
    const km_growth *growth;
    const km_cpu_groups *groups;
    const km_codes *codes;
    per_thread sums;
} halves_job;

/* A thread's room: both halves' sums for a run of rows, and for its last few unweighted ones. */
static int64_t halves_bytes(int64_t width) {
    return 2 * width * (int64_t)(sizeof(int64_t) + sizeof(int16_t));
}

static void add_few(const halves_job *job, int32_t label, int64_t begin, int64_t end,
                    int64_t *restrict sums, km_bud_tally *tally) {
    const km_codes *codes = job->codes;
    const int32_t *order = job->groups->order;
    int64_t width = job->growth->width, last = job->groups->chunk->n - 1;
    int16_t *restrict shorts = memset(sums + 2 * width, 0, (size_t)width * 2 * sizeof *shorts);
    for (int64_t place = begin; place < end; place++) {
        int64_t i = order[place], ahead = order[KM_MIN(place + ROWS_AHEAD, last)];
        prefetch_code(codes->values + ahead * width, width);
        __builtin_prefetch(&codes->squares[ahead]);
        const int8_t *restrict code = codes->values + i * width;
        int half = km_half_of(job->growth, code, label);
        int32_t copies = (int32_t)km_copies(codes, i);
        tally->copies[half] += copies;
        tally->squares += (int64_t)copies * codes->squares[i];
        for (int64_t j = 0; j < width && !codes->copies; j++)
            shorts[half * width + j] = (int16_t)(shorts[half * width + j] + code[j]);
        for (int64_t j = 0; j < width && codes->copies; j++)
            sums[half * width + j] += (int64_t)copies * code[j];
    }
    for (int64_t j = 0; j < 2 * width; j++)
        sums[j] += shorts[j];
}

/* A bud whose rows are all in this turn needs no lock. */
static void halves_turn(void *state, const turn *own) {
    const halves_job *job = state;
    const km_growth *growth = job->growth;
    const int32_t *starts = job->groups->starts;
    for (int64_t begin = own->begin, end = 0; begin < own->end; begin = end) {
        int32_t label = km_cpu_label_at(job->groups, begin, growth->k);
        end = KM_MIN(starts[label + 1], own->end);
        int64_t *sums =
            memset(part_of(job->sums, own->member), 0, 2 * growth->width * sizeof *sums);
        km_bud_tally tally = {{0, 0}, 0, 0};
        for (int64_t first = begin; first < end; first += MOST_SHORT_ROWS)
            add_few(job, label, first, KM_MIN(first + MOST_SHORT_ROWS, end), sums, &tally);

        bool is_shared = begin > starts[label] || end < starts[label + 1];
        if (is_shared)
            km_cpu_lock(own);
        int64_t *restrict totals = km_half_sums(growth, label, 0);
        for (int64_t j = 0, count = 2 * growth->width; j < count; j++)
            totals[j] += sums[j];
        growth->tallies[label].copies[0] += tally.copies[0];
        growth->tallies[label].copies[1] += tally.copies[1];
        growth->tallies[label].squares += tally.squares;
        if (is_shared)
            km_cpu_unlock(own);
    }
}

void add_to_halves(km_model *model, const km_growth *growth, const km_cpu_groups *groups,
                   const km_codes *codes) {
    km_mark mark = km_take_mark(model->ws);
    halves_job job = {growth, groups, codes,
                      alloc_per_thread(model->ws, halves_bytes(growth->width))};
    workload rows = {.count = groups->chunk->n, .each = growth->width / 4};
    km_cpu_share(model->ws, rows, halves_turn, &job);
    km_release(model->ws, mark);
}
