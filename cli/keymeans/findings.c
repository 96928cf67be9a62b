#include "cli/keymeans/findings.h"

#include <stdlib.h>

#include "cli/keymeans/palette.h"

enum { MOST_CLUSTERS = 256, COLUMNS_OF_MANY = 6, MOST_AVERAGED = 500000, PRINTED_PORTRAITS = 12 };

static void average_new_rows(const job *work, centres *table) {
    int groups = (int)table->clusters + 1, *group_of = allocate(work->model.k, sizeof *group_of);
    for (int64_t c = 0; c < work->model.k; c++)
        group_of[c] = (int)KM_MIN(c, table->clusters);
    column_set set = {.count = table->columns};
    extract taken = extract_sample(work, &set, group_of, groups, MOST_AVERAGED);
    table->values = group_means(&taken, group_of, groups, 0, table->columns);
    table->rows = taken.n;
    free_extract(&taken);
    free(group_of);
}

static centres find_centres(const job *work) {
    const km_saved_model *model = &work->model;
    centres table = {KM_MIN(model->k, MOST_CLUSTERS),
                     model->d <= MOST_CENTRE_COLUMNS ? model->d : COLUMNS_OF_MANY, work->n, NULL};
    if (work->given->command == PREDICT) {
        average_new_rows(work, &table);
        return table;
    }
    table.values = allocate(table.clusters * table.columns, sizeof *table.values);
    for (int64_t c = 0; c < table.clusters; c++)
        for (int64_t j = 0; j < table.columns; j++)
            table.values[c * table.columns + j] = km_saved_centre(model, c, j);
    return table;
}

bool complete_findings(job *work, findings *found) {
    const settings *given = work->given;
    if (given->command == FIT && given->model && work->labels)
        work->model.reach = measure_reach(work);
    if (prints_summary(given))
        found->table = find_centres(work);
    if (prints_summary(given) && !given->brief && work->labels && work->model.k > 1 &&
        !has_palette(work))
        found->printed = make_profile(work, PRINTED_PORTRAITS, false);
    if (given->plot || given->report)
        found->plot = make_picture(work);
    if (!given->report)
        return true;
    found->reported = make_profile(work, MOST_PORTRAITS, true);
    found->rows = find_examples(work, found->reported);
    return found->rows &&
           (given->command != FIT || measure_stability(work, found->reported, &found->steady));
}

void free_findings(findings *found) {
    free_curves(found->chosen.tried);
    free(found->table.values);
    free_picture(found->plot);
    free_profile(found->printed);
    free_profile(found->reported);
    free_examples(found->rows);
}
