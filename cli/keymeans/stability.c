#include "cli/keymeans/stability.h"

#include <math.h>
#include <stdlib.h>

#include "cli/keymeans/excerpt.h"
#include "cli/keymeans/ranks.h"

enum { FEWEST_ROWS_A_CLUSTER = 20 };

static void compare(const job *work, const job *part, const profile *found, double *overlaps) {
    int64_t k = work->model.k, cells = (found->count + 1) * k;
    int64_t *shared = allocate(cells, sizeof *shared);
    for (int64_t i = 0; i < part->points.n; i++)
        shared[found->group_of[work->labels[part->picked ? part->picked[i] : i]] * k +
               part->labels[i]]++;
    ranks_add(&work->options, shared, cells);
    for (int g = 0; g < found->count; g++) {
        const int64_t *both = shared + g * k;
        int64_t size = 0;
        double best = NAN;
        for (int64_t c = 0; c < k; c++)
            size += both[c];
        for (int64_t c = 0; size > 0 && c < k; c++)
            best = fmax(best, (double)both[c] / (double)(size + job_sizes(part)[c] - both[c]));
        overlaps[g] += best / OTHER_SEEDS;
    }
    free(shared);
}

/* A given start would end the same for any seed, and a few rows would be trained in another way. */
static void train_alike(const job *work, job *part) {
    const km_report *report = km_last_report(work->context);
    if (work->given->start_file) {
        part->options.init = KM_INIT_KMEANSPP;
        part->options.start = NULL;
    } else if (part->picked) {
        part->options.algorithm = report->algorithm;
        part->options.refine = report->refined;
    }
}

bool measure_stability(const job *work, const profile *found, stability *measured) {
    job part;
    bool done = open_excerpt(&part, work, work->model.k);
    train_alike(work, &part);
    int64_t needed_rows = part.picked ? FEWEST_ROWS_A_CLUSTER * work->model.k : 0;
    *measured = (stability){.rows = rows_that_count(&part) >= needed_rows ? part.n : 0};
    for (int run = 0; done && measured->rows > 0 && run < OTHER_SEEDS; run++) {
        part.options.seed++;
        done = job_fit(&part);
        if (done)
            compare(work, &part, found, measured->overlaps);
    }
    close_excerpt(&part);
    return done;
}
