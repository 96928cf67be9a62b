#include "ops/cpu/seeding/spans.h"

void km_cpu_add_nearest(km_exact *sum, const km_chunk *chunk, int64_t begin, int64_t end) {
    for (int64_t i = begin; i < end; i++)
        km_exact_add(sum, km_weighted(chunk->rows.weights, i, chunk->nearest[i]));
}

void km_cpu_sum_prefixes(const km_exact *spans, int64_t count, km_exact *prefix) {
    km_exact sum = {{0}};
    for (int64_t s = 0; s < count; s++) {
        prefix[s] = sum;
        add_cells(&sum, &spans[s]);
    }
    prefix[count] = sum;
}

static bool exceeds(const km_exact *sum, const km_exact *target) {
    km_exact value = carried(*sum);
    return km_exact_compare(&value, target) > 0;
}

/* By bisection: spans, then rows. */
int64_t km_cpu_locate_row(const km_chunk *chunk, const km_exact *prefix, const km_exact *target) {
    int64_t span = 0;
    for (int64_t end = span_count(chunk); end - span > 1;) {
        int64_t middle = (span + end) / 2;
        *(exceeds(&prefix[middle], target) ? &end : &span) = middle;
    }
    km_exact before = prefix[span];
    int64_t row = span * SPAN_ROWS;
    for (int64_t end = span_end(chunk, span); end - row > 1;) {
        int64_t middle = (row + end) / 2;
        km_exact further = before;
        km_cpu_add_nearest(&further, chunk, row, middle);
        if (exceeds(&further, target)) {
            end = middle;
        } else {
            before = further;
            row = middle;
        }
    }
    return row;
}
