#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "cli/keymeans/profile.h"

/* Words name kinds of row, and not rows, when each has a few. */
enum { ROWS_A_VALUE = 4 };

typedef struct cell {
    const char *text;
    int64_t row;
} cell;

/* The cells from `first` to `end`, once sorted, are one value. */
typedef struct run {
    int64_t first, end;
    double weight;
    double grade; /* its number, in a column of a few; or else infinity */
} run;

static int by_text(const void *one, const void *other) {
    const cell *a = one, *b = other;
    int order = strcmp(a->text, b->text);
    return order ? order : by_item(&a->row, &b->row);
}

static int by_rank(const void *one, const void *other) {
    const run *a = one, *b = other;
    if (a->grade != b->grade)
        return a->grade > b->grade ? 1 : -1;
    return a->weight != b->weight ? (a->weight < b->weight) - (a->weight > b->weight)
                                  : by_item(&a->first, &b->first);
}

static int64_t find_runs(const profile *found, int spare, cell *cells, run *runs) {
    const extract *taken = &found->rows;
    int64_t n = 0, count = 0;
    for (int64_t i = 0; i < taken->n; i++)
        if (taken->rows[i].weight > 0)
            cells[n++] = (cell){taken->cells[i * found->set.spare_count + spare], i};
    qsort(cells, (size_t)n, sizeof *cells, by_text);
    for (int64_t i = 0; i < n; i++) {
        if (i == 0 || strcmp(cells[i].text, cells[i - 1].text) != 0)
            runs[count++] = (run){.first = i};
        runs[count - 1].end = i + 1;
        runs[count - 1].weight += taken->rows[cells[i].row].weight;
    }
    for (run *value = runs; value < runs + count; value++) {
        double number =
            taken->values[cells[value->first].row * taken->width + found->set.count + spare];
        value->grade = count <= MOST_GRADES && !isnan(number) ? number : INFINITY;
    }
    qsort(runs, (size_t)count, sizeof *runs, by_rank);
    return count;
}

/* The strength is Cramer's V, less what chance gives. */
static void count_values(const profile *found, const double *weights, const cell *cells,
                         const run *runs, breakdown *column) {
    int groups = found->count + 1, used = 0;
    int64_t count = column->count;
    column->values = allocate(count, sizeof *column->values);
    column->figures = allocate((groups + 1) * count, sizeof *column->figures);
    double *overall = column->figures + groups * count, link = 0;
    for (int64_t v = 0; v < count; v++) {
        column->values[v] = cells[runs[v].first].text;
        overall[v] = runs[v].weight / weights[groups];
        for (int64_t i = runs[v].first; i < runs[v].end; i++) {
            const extracted_row *row = &found->rows.rows[cells[i].row];
            column->figures[found->group_of[row->label] * count + v] += row->weight;
        }
    }
    for (int g = 0; g < groups; g++) {
        used += weights[g] > 0;
        for (int64_t v = 0; weights[g] > 0 && v < count; v++) {
            double gap = (column->figures[g * count + v] /= weights[g]) - overall[v];
            link += weights[g] / weights[groups] * gap * gap / overall[v];
        }
    }
    link -= (double)((used - 1) * (count - 1)) / (double)found->rows.n;
    column->strength = used > 1 && link > 0 ? sqrt(link / (double)(KM_MIN(used, count) - 1)) : 0;
}

/* The strength is the correlation ratio. */
static void average_values(const profile *found, const double *weights, int spare,
                           breakdown *column) {
    int groups = found->count + 1;
    int64_t place = found->set.count + spare;
    double *means = column->figures = group_means(&found->rows, found->group_of, groups, place, 1),
           between = 0;
    column->deviation = column_deviation(&found->rows, place, means[groups]);
    for (int g = 0; g < groups; g++)
        if (!isnan(means[g]))
            between += weights[g] / weights[groups] * (means[g] - means[groups]) *
                       (means[g] - means[groups]);
    column->strength = column->deviation > 0 ? fmin(sqrt(between) / column->deviation, 1) : 0;
}

void find_breakdowns(profile *found) {
    const extract *taken = &found->rows;
    double weights[MOST_PORTRAITS + 2] = {0}; /* of each group, and of all */
    for (const extracted_row *row = taken->rows; row < taken->rows + taken->n; row++) {
        weights[found->group_of[row->label]] += row->weight;
        weights[found->count + 1] += row->weight;
    }
    cell *cells = allocate(taken->n, sizeof *cells);
    run *runs = allocate(taken->n, sizeof *runs);
    breakdown columns[MOST_SPARES];
    leaders strongest = {.most = MOST_SPARES};
    for (int j = 0; j < found->set.spare_count; j++) {
        const km_spare *spare = &found->set.spares[j];
        int64_t count = spare->identifies ? 0 : find_runs(found, j, cells, runs);
        found->is_constant[j] = count == 1;
        bool are_kinds = count <= MOST_GRADES
                             ? count < taken->n
                             : !spare->measures && count <= taken->n / ROWS_A_VALUE;
        if (count < 2 || (!are_kinds && !spare->measures))
            continue;
        columns[j] = (breakdown){.name = spare->name, .count = are_kinds ? count : 0};
        if (are_kinds)
            count_values(found, weights, cells, runs, &columns[j]);
        else
            average_values(found, weights, j, &columns[j]);
        offer(&strongest, j, columns[j].strength);
    }
    for (; found->breakdown_count < strongest.count; found->breakdown_count++)
        found->breakdowns[found->breakdown_count] =
            columns[strongest.items[found->breakdown_count]];
    free(cells);
    free(runs);
}

leaders commonest_values(const breakdown *column, int group, int most) {
    leaders commonest = {.most = most};
    for (int64_t v = 0; v < column->count; v++)
        if (column->figures[group * column->count + v] > 0)
            offer(&commonest, v, column->figures[group * column->count + v]);
    return commonest;
}
