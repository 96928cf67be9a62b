#include "cli/keymeans/ranks.h"

#include <stdlib.h>

#include "cli/keymeans/tool.h"

void ranks_add(const km_options *ranks, int64_t *counts, int64_t length) {
    if (ranks->ranks > 1 && length > 0 && ranks->allreduce(counts, length, ranks->allreduce_data))
        abort(); /* MPI has ended the job before this, with its own message */
}

void ranks_merge(const km_options *ranks, void *bytes, size_t size) {
    ranks_add(ranks, bytes, (int64_t)(size + 7) / 8);
}

/* Every rank's value, to be freed. */
static int64_t *gather(const km_options *ranks, int64_t value) {
    int64_t *values = allocate(ranks->ranks, sizeof *values);
    values[ranks->rank] = value;
    ranks_merge(ranks, values, (size_t)ranks->ranks * sizeof *values);
    return values;
}

int64_t ranks_total(const km_options *ranks, int64_t count, int64_t *before) {
    int64_t *counts = gather(ranks, count), total = 0;
    for (int rank = 0; rank < ranks->ranks; rank++) {
        if (rank == ranks->rank)
            *before = total;
        total += counts[rank];
    }
    free(counts);
    return total;
}

int64_t ranks_largest(const km_options *ranks, int64_t value) {
    int64_t *values = gather(ranks, value);
    for (int rank = 0; rank < ranks->ranks; rank++)
        value = values[rank] > value ? values[rank] : value;
    free(values);
    return value;
}

bool ranks_agree(const km_options *ranks, bool done, km_io_error *error) {
    enum { DONE, FAILED, EXPLAINED };
    int64_t *states = gather(ranks, done ? DONE : FAILED + (*error->message != '\0'));
    int teller = 0;
    for (int rank = 1; rank < ranks->ranks; rank++)
        if (states[rank] > states[teller])
            teller = rank;
    bool all_done = states[teller] == DONE;
    free(states);
    if (all_done)
        return done;
    km_io_error *told = allocate(1, sizeof *told);
    if (teller == ranks->rank)
        *told = *error;
    ranks_merge(ranks, told, sizeof *told);
    *error = *told;
    free(told);
    return false;
}
