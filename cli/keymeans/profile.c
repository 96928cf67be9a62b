#include "cli/keymeans/profile.h"

#include <math.h>
#include <stdlib.h>

enum { MOST_ROWS = 50000, MOST_COLUMNS = 256 };

/* In standard deviations: from the other clusters' mean, and from that of all rows. */
static const double NOTABLE_GAP = 0.3, LARGE_SHIFT = 1;

static void choose_clusters(const job *work, profile *found, int most) {
    const int64_t *sizes = job_sizes(work);
    leaders largest = {.most = most};
    for (int64_t c = 0; c < work->model.k; c++)
        if (sizes[c] > 0)
            offer(&largest, c, (double)sizes[c]);
    qsort(largest.items, (size_t)largest.count, sizeof *largest.items, by_item);
    found->count = largest.count;
    found->group_of = allocate(work->model.k, sizeof *found->group_of);
    for (int64_t c = 0, next = 0; c < work->model.k; c++) {
        bool is_shown = next < largest.count && largest.items[next] == c;
        found->group_of[c] = is_shown ? (int)next : largest.count;
        found->others += !is_shown && sizes[c] > 0;
        if (is_shown)
            found->portraits[next++] = (portrait){.cluster = (int32_t)c, .size = sizes[c]};
    }
}

/* Of a wide table, only the columns in which some centroid stands out most are looked at. */
static void choose_columns(const job *work, profile *found) {
    const km_saved_model *model = &work->model;
    int64_t d = model->d;
    bool *wanted = allocate(d, sizeof *wanted);
    double *centre = allocate(d, sizeof *centre);
    for (int64_t c = 0; d > MOST_COLUMNS && c < model->k; c++)
        for (int64_t j = 0; j < d; j++)
            centre[j] += (double)job_sizes(work)[c] / (double)work->n * model->centroids[c * d + j];
    for (int g = 0; d > MOST_COLUMNS && g < found->count; g++) {
        leaders furthest = {.most = MOST_TRAITS};
        for (int64_t j = 0; j < d; j++)
            offer(&furthest, j,
                  fabs(model->centroids[found->portraits[g].cluster * d + j] - centre[j]));
        for (int i = 0; i < furthest.count; i++)
            wanted[furthest.items[i]] = true;
    }
    column_set *set = &found->set;
    set->columns = allocate(d, sizeof *set->columns);
    for (int64_t j = 0; j < d; j++)
        if (d <= MOST_COLUMNS || wanted[j])
            set->columns[set->count++] = j;
    free(wanted);
    free(centre);
}

typedef struct weighed {
    double value, weight;
} weighed;

static int by_value(const void *one, const void *other) {
    const weighed *a = one, *b = other;
    return a->value != b->value ? (a->value > b->value) - (a->value < b->value)
                                : (a->weight > b->weight) - (a->weight < b->weight);
}

/* The rows of one group. */
typedef struct members {
    int64_t count, *rows;
    double weight;
    weighed *scratch;
} members;

static void find_range(const extract *taken, const members *group, trait *column) {
    weighed *sorted = group->scratch;
    for (int64_t i = 0; i < group->count; i++)
        sorted[i] = (weighed){taken->values[group->rows[i] * taken->width + column->place],
                              taken->rows[group->rows[i]].weight};
    qsort(sorted, (size_t)group->count, sizeof *sorted, by_value);
    double below = 0;
    for (int64_t i = 0; i < group->count; below += sorted[i++].weight) {
        column->low = below < 0.1 * group->weight ? sorted[i].value : column->low;
        column->high = below < 0.9 * group->weight ? sorted[i].value : column->high;
    }
}

/* A cluster of most rows cannot differ much from the whole, but may from the rest. */
static const char *verdict_on(double shift, double share) {
    if (share >= 1 || fabs(shift) < NOTABLE_GAP * (1 - share))
        return NULL;
    if (fabs(shift) < LARGE_SHIFT)
        return shift > 0 ? "high" : "low";
    return shift > 0 ? "very high" : "very low";
}

static double gather_members(const profile *found, int g, members *group) {
    double total = 0;
    group->count = 0;
    group->weight = 0;
    for (int64_t i = 0; i < found->rows.n; i++) {
        const extracted_row *row = &found->rows.rows[i];
        total += row->weight;
        if (found->group_of[row->label] == g) {
            group->rows[group->count++] = i;
            group->weight += row->weight;
        }
    }
    return group->weight / total;
}

static void find_traits(const job *work, profile *found) {
    const extract *taken = &found->rows;
    int64_t d = found->set.count;
    double *means = group_means(taken, found->group_of, found->count + 1, 0, d);
    double *overall = means + (found->count + 1) * d, *deviations = allocate(d, sizeof *deviations);
    for (int64_t j = 0; j < d; j++)
        deviations[j] = column_deviation(taken, j, overall[j]);
    members group = {.rows = allocate(taken->n, sizeof(int64_t)),
                     .scratch = allocate(taken->n, sizeof(weighed))};
    for (int g = 0; g < found->count; g++) {
        double share = gather_members(found, g, &group);
        leaders furthest = {.most = MOST_TRAITS};
        for (int64_t j = 0; group.weight > 0 && j < d; j++)
            if (deviations[j] > 0)
                offer(&furthest, j, fabs(means[g * d + j] - overall[j]) / deviations[j]);
        found->portraits[g].trait_count = furthest.count;
        for (int i = 0; i < furthest.count; i++) {
            int64_t j = furthest.items[i];
            trait *column = &found->portraits[g].traits[i];
            *column = (trait){.place = j,
                              .name = work->table->names[found->set.columns[j]],
                              .mean = means[g * d + j],
                              .overall = overall[j],
                              .deviation = deviations[j]};
            column->shift = (column->mean - column->overall) / column->deviation;
            column->verdict = verdict_on(column->shift, share);
            find_range(taken, &group, column);
        }
    }
    free(group.rows);
    free(group.scratch);
    free(deviations);
    free(means);
}

profile *make_profile(const job *work, int most_portraits, bool for_others) {
    profile *found = allocate(1, sizeof *found);
    choose_clusters(work, found, most_portraits);
    choose_columns(work, found);
    found->set.spare_count =
        km_list_spares(work->table, !for_others, found->set.spares, MOST_SPARES);
    found->rows = extract_sample(work, &found->set, found->group_of, found->count + 1, MOST_ROWS);
    if (job_speaks(work)) {
        find_traits(work, found);
        find_breakdowns(found);
    }
    return found;
}

void free_profile(profile *found) {
    if (!found)
        return;
    for (int i = 0; i < found->breakdown_count; i++) {
        free(found->breakdowns[i].values);
        free(found->breakdowns[i].figures);
    }
    free_extract(&found->rows);
    free(found->set.columns);
    free(found->group_of);
    free(found);
}
