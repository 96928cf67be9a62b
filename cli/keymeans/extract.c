#include "cli/keymeans/extract.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "cli/keymeans/ranks.h"
#include "core/random.h"

enum { MOST_VALUES = 1 << 21 };

static void copy_point(const job *work, const column_set *set, km_lookup *lookup, int64_t point,
                       extracted_row *row, double *values, FILE *cells) {
    *row = (extracted_row){.label = work->labels[point],
                           .weight = work->points.weights ? work->points.weights[point] : 1,
                           .distance = work->errors ? work->errors[point] : 0};
    const km_table *table = shard_of(&work->files, &point);
    row->file = (int32_t)(table - work->files.tables);
    for (int64_t j = 0; j < set->count; j++)
        values[j] = km_table_at(table, point, set->columns ? set->columns[j] : j);
    if (lookup)
        row->line = km_look_up(lookup, table, point);
    for (int j = 0; j < set->spare_count; j++) {
        char text[KM_CELL_CHARS];
        values[set->count + j] = km_lookup_cell(lookup, set->spares[j].column, text);
        fwrite(text, 1, strlen(text) + 1, cells);
    }
}

/* Finding a row's line takes a scan of the text near it. */
static extract take(const job *work, const column_set *set, const int64_t *points, int64_t count,
                    bool lines) {
    extract taken = {.width = set->count + set->spare_count};
    int64_t first = 0, text_first = 0;
    taken.n = ranks_total(&work->options, count, &first);
    taken.rows = allocate(taken.n, sizeof *taken.rows);
    taken.values = allocate(taken.n * taken.width, sizeof *taken.values);
    char *text = NULL;
    size_t size = 0;
    FILE *cells = needed(open_memstream(&text, &size));
    km_lookup *lookup = needed(km_lookup_open());
    for (int64_t i = 0; i < count; i++)
        copy_point(work, set, lines || set->spare_count ? lookup : NULL, points[i],
                   &taken.rows[first + i], taken.values + (first + i) * taken.width, cells);
    km_lookup_close(lookup);
    bool whole = !ferror(cells);
    text = needed(fclose(cells) == 0 && whole ? text : NULL);

    int64_t text_size = ranks_total(&work->options, (int64_t)size, &text_first);
    taken.text = allocate(text_size, 1);
    memcpy(taken.text + text_first, text, size);
    free(text);
    ranks_merge(&work->options, taken.text, (size_t)text_size);
    ranks_merge(&work->options, taken.rows, (size_t)taken.n * sizeof *taken.rows);
    ranks_merge(&work->options, taken.values, (size_t)(taken.n * taken.width) * sizeof(double));
    taken.cells = allocate(taken.n * set->spare_count, sizeof *taken.cells);
    const char *cell = taken.text;
    for (int64_t i = 0; i < taken.n * set->spare_count; i++, cell += strlen(cell) + 1)
        taken.cells[i] = cell;
    return taken;
}

extract extract_points(const job *work, const column_set *set, const int64_t *points,
                       int64_t count) {
    return take(work, set, points, count, true);
}

/* A draw goes by the row's number over all ranks, so the ranks do not matter. */
static int64_t *draw_points(const job *work, const int *group_of, const double *chances,
                            int64_t *count) {
    int64_t room = 1024, *points = needed(malloc((size_t)room * sizeof *points));
    for (int64_t i = 0; i < work->points.n; i++) {
        if (km_draw(0, work->first + i) >= chances[group_of[work->labels[i]]])
            continue;
        if (*count == room)
            points = needed(realloc(points, (size_t)(room *= 2) * sizeof *points));
        points[(*count)++] = i;
    }
    return points;
}

extract extract_sample(const job *work, const column_set *set, const int *group_of, int groups,
                       int64_t most) {
    most = KM_MIN(most, MOST_VALUES / (set->count + set->spare_count));
    double *sizes = allocate(3 * groups, sizeof *sizes), *chances = sizes + groups,
           *drawn = chances + groups;
    for (int64_t c = 0; c < work->model.k; c++)
        sizes[group_of[c]] += (double)job_sizes(work)[c];
    /* Half of the rows are shared evenly, and half by size. */
    for (int g = 0; g < groups; g++)
        chances[g] = work->n <= most || sizes[g] == 0
                         ? 1
                         : (double)most / 2 * (1 / (groups * sizes[g]) + 1 / (double)work->n);
    int64_t count = 0, *points = draw_points(work, group_of, chances, &count);
    extract taken = take(work, set, points, count, false);
    for (int64_t i = 0; i < taken.n; i++)
        drawn[group_of[taken.rows[i].label]]++;
    for (extracted_row *row = taken.rows; row < taken.rows + taken.n; row++)
        row->weight *= sizes[group_of[row->label]] / drawn[group_of[row->label]];
    free(points);
    free(sizes);
    return taken;
}

void free_extract(extract *taken) {
    free(taken->rows);
    free(taken->values);
    free(taken->cells);
    free(taken->text);
}

double *group_means(const extract *taken, const int *group_of, int groups, int64_t first,
                    int64_t count) {
    int64_t cells = (groups + 1) * count;
    /* About the first value of each, so that the mean of equal values is exact. */
    double *means = allocate(3 * cells, sizeof *means), *sums = means + cells,
           *weights = sums + cells;
    for (int64_t i = 0; i < taken->n; i++) {
        const extracted_row *row = &taken->rows[i];
        const int64_t starts[] = {group_of[row->label] * count, groups * count};
        for (int64_t j = 0; j < count; j++) {
            double value = taken->values[i * taken->width + first + j];
            for (int s = 0; s < 2 && fabs(value) <= KM_MAX_VALUE; s++) {
                int64_t at = starts[s] + j;
                means[at] = weights[at] > 0 ? means[at] : value;
                sums[at] += row->weight * (value - means[at]);
                weights[at] += row->weight;
            }
        }
    }
    for (int64_t at = 0; at < cells; at++)
        means[at] = weights[at] > 0 ? means[at] + sums[at] / weights[at] : NAN;
    return means;
}

double column_deviation(const extract *taken, int64_t column, double mean) {
    double squares = 0, weight = 0;
    for (int64_t i = 0; i < taken->n; i++) {
        double value = taken->values[i * taken->width + column];
        if (fabs(value) <= KM_MAX_VALUE) {
            squares += taken->rows[i].weight * (value - mean) * (value - mean);
            weight += taken->rows[i].weight;
        }
    }
    return weight > 0 ? sqrt(squares / weight) : 0;
}
