/* The exact prefix sums of weight * D(x)^2, from one sum for each span of SPAN_ROWS rows.
 *
 * No sum here is carried: each cell is the plain sum of its terms' digits. So a term can be taken
 * out again digit by digit, and a chunk is short enough that no cell overflows. */
#ifndef KM_OPS_CPU_SEEDING_SPANS_H
#define KM_OPS_CPU_SEEDING_SPANS_H

#include "core/seam.h"
#include "ops/cpu/tuning.h"

KM_FN int64_t span_count(const km_chunk *chunk) {
    return km_ceil_div(chunk->n, SPAN_ROWS);
}

KM_FN int64_t span_end(const km_chunk *chunk, int64_t span) {
    return KM_MIN((span + 1) * SPAN_ROWS, chunk->n);
}

KM_FN void add_cells(km_exact *sum, const km_exact *more) {
    for (int t = 0; t < KM_EXACT_DIGITS; t++)
        sum->digit[t] += more->digit[t];
}

KM_FN void take_cells(km_exact *sum, const km_exact *less) {
    for (int t = 0; t < KM_EXACT_DIGITS; t++)
        sum->digit[t] -= less->digit[t];
}

/* km_exact_add, that many times. */
KM_FN void add_times(km_exact *sum, double value, int32_t times) {
    km_parts term = km_parts_of(value);
    for (int first = km_exact_place(term), place = first; place < first + 3; place++)
        sum->digit[place] += km_exact_digit(term, place) * (uint64_t)times;
}

KM_FN km_exact carried(km_exact sum) {
    km_exact_carry(&sum);
    return sum;
}

/* Adds the terms of the rows from `begin` to `end`. */
void km_cpu_add_nearest(km_exact *sum, const km_chunk *chunk, int64_t begin, int64_t end);

/* prefix[s] = the sum of the spans before s, for s from 0 to `count`. */
void km_cpu_sum_prefixes(const km_exact *spans, int64_t count, km_exact *prefix);

/* The first row at which the prefix sum exceeds the target. */
int64_t km_cpu_locate_row(const km_chunk *chunk, const km_exact *prefix, const km_exact *target);

KM_FN void sum_span(const km_chunk *chunk, int64_t span, km_exact *sum) {
    *sum = (km_exact){{0}};
    km_cpu_add_nearest(sum, chunk, span * SPAN_ROWS, span_end(chunk, span));
}

#endif
