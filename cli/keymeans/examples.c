#include "cli/keymeans/examples.h"

#include <stdlib.h>

#include "cli/keymeans/sample.h"

enum { ROWS_AT_AN_END = 3 };

/* On a context of its own, so that the fit's report stays. */
static bool measure_errors(job *work) {
    const km_saved_model *model = &work->model;
    work->errors = allocate(work->points.n, sizeof *work->errors);
    int32_t *nearest = job_is_balanced(work) ? allocate(work->points.n, sizeof *nearest) : NULL;
    job aside = *work;
    km_context_trim(work->context);
    aside.context = needed(km_context_create());
    bool done = job_check(&aside, km_predict(aside.context, &work->points, work->centroids,
                                             model->k, &work->options, nearest, work->errors));
    km_context_destroy(aside.context);

    double *point = allocate(model->d, sizeof *point);
    for (int64_t i = 0; done && nearest && i < work->points.n; i++)
        if (nearest[i] != work->labels[i]) {
            copy_as_clustered(work, i, point);
            work->errors[i] =
                squared_distance(point, model->centroids + work->labels[i] * model->d, model->d);
        }
    free(point);
    free(nearest);
    return done;
}

static void clear_ends(examples *chosen) {
    for (int g = 0; g < MOST_PORTRAITS; g++)
        for (int end = 0; end < ENDS; end++)
            chosen->ends[g][end] = (leaders){.most = ROWS_AT_AN_END};
}

static void offer_row(leaders ends[ENDS], int64_t row, double error) {
    offer(&ends[NEAREST_ROWS], row, -error);
    offer(&ends[FURTHEST_ROWS], row, error);
}

/* This rank's points at any end, each once. */
static int64_t list_candidates(const examples *chosen, int64_t *points) {
    int64_t count = 0, kept = 0;
    for (int g = 0; g < MOST_PORTRAITS; g++)
        for (int end = 0; end < ENDS; end++)
            for (int i = 0; i < chosen->ends[g][end].count; i++)
                points[count++] = chosen->ends[g][end].items[i];
    qsort(points, (size_t)count, sizeof *points, by_item);
    for (int64_t i = 0; i < count; i++)
        if (i == 0 || points[i] != points[kept - 1])
            points[kept++] = points[i];
    return kept;
}

examples *find_examples(job *work, const profile *found) {
    if (!work->errors && !measure_errors(work))
        return NULL;
    examples *chosen = allocate(1, sizeof *chosen);
    clear_ends(chosen);
    for (int64_t i = 0; i < work->points.n; i++)
        if (found->group_of[work->labels[i]] < found->count)
            offer_row(chosen->ends[found->group_of[work->labels[i]]], i, work->errors[i]);
    int64_t points[MOST_PORTRAITS * ENDS * ROWS_AT_AN_END], count = list_candidates(chosen, points);
    chosen->rows = extract_points(work, &found->set, points, count);

    clear_ends(chosen);
    for (int64_t i = 0; i < chosen->rows.n; i++) {
        const extracted_row *row = &chosen->rows.rows[i];
        offer_row(chosen->ends[found->group_of[row->label]], i, row->distance);
    }
    return chosen;
}

void free_examples(examples *chosen) {
    if (chosen)
        free_extract(&chosen->rows);
    free(chosen);
}
