/* A card for each cluster: its traits, and its rows at both ends. */
#include <math.h>
#include <stdlib.h>

#include "cli/keymeans/report/html.h"

enum {
    BAR_REACH = 3 /* standard deviations to either side */,
    SPARES_SHOWN = 3,
    COLUMNS_SHOWN = 4
};

static double percent_along(const trait *column, double value) {
    double shift = (value - column->overall) / column->deviation;
    return 50 + 50 * fmin(fmax(shift / BAR_REACH, -1), 1);
}

static void put_traits(const page *to, const portrait *cluster) {
    fputs("<div class=\"scroll\"><table class=\"wide "
          "traits\">\n<tr><th>column<th><th>mean<th>overall<th>80% of its rows<th>\n",
          to->out);
    for (const trait *column = cluster->traits; column < cluster->traits + cluster->trait_count;
         column++) {
        char texts[4][KM_NUMBER_CHARS];
        double low = percent_along(column, column->low);
        put_cell(to, "<tr><td>", column->name);
        fprintf(to->out,
                "<td class=\"words\">%s<td><b>%s</b><td>%s<td>%s to %s<td width=\"200\"><div "
                "class=\"bar\">"
                "<i style=\"left:%.1f%%;width:%.1f%%\"></i><b style=\"left:%.1f%%\"></b></div>\n",
                column->verdict ? column->verdict : "<small>as the rest</small>",
                spell_figure(texts[0], column->mean, column->deviation),
                spell_figure(texts[1], column->overall, column->deviation),
                spell_figure(texts[2], column->low, column->deviation),
                spell_figure(texts[3], column->high, column->deviation), low,
                percent_along(column, column->high) - low, percent_along(column, column->mean));
    }
    fputs("</table></div>\n", to->out);
}

/* Those that tell most about a row: its identifiers, the strongest breakdown, and then the first.
 */
static leaders choose_spares(const profile *clusters) {
    leaders shown = {.most = SPARES_SHOWN};
    for (int j = 0; j < clusters->set.spare_count; j++) {
        const km_spare *spare = &clusters->set.spares[j];
        double score = spare->identifies ? 2 : 1;
        for (int i = 0; i < clusters->breakdown_count; i++)
            if (clusters->breakdowns[i].name == spare->name)
                score = i == 0 ? 3 : clusters->breakdowns[i].strength;
        offer(&shown, j, clusters->is_constant[j] ? -1 : score);
    }
    qsort(shown.items, (size_t)shown.count, sizeof *shown.items, by_item);
    return shown;
}

/* The column in which the row is furthest from its centroid. */
static void put_furthest_column(const page *to, int64_t i) {
    const km_saved_model *model = &to->work->model;
    const extract *taken = &to->found->rows->rows;
    const double *values = taken->values + i * taken->width;
    leaders furthest = {.most = 1};
    for (int64_t j = 0; j < model->d; j++)
        offer(&furthest, j,
              fabs(km_saved_scaled(model, j, values[j]) -
                   model->centroids[taken->rows[i].label * model->d + j]));
    put_cell(to, "<td>", to->work->table->names[furthest.items[0]]);
    fprintf(to->out, " %.6g", values[furthest.items[0]]);
}

/* What makes a row odd may be none of the traits that are shown. */
static bool names_furthest_column(const page *to) {
    const km_saved_model *model = &to->work->model;
    return model->d > COLUMNS_SHOWN && model->d == to->clusters->set.count &&
           model->metric == KM_METRIC_EUCLIDEAN;
}

static void put_row(const page *to, const portrait *cluster, const leaders *spares,
                    const char *kind, int64_t i) {
    const extract *taken = &to->found->rows->rows;
    const extracted_row *row = &taken->rows[i];
    char text[KM_NUMBER_CHARS];
    fprintf(to->out, "<tr class=\"%s\"><td>%s<td>", kind, kind);
    if (to->work->files.count > 1) {
        put_text(to, short_name(&to->work->files.tables[row->file]));
        fputs(": ", to->out);
    }
    fprintf(to->out, "%" PRId64 "<td>%s", row->line, spell_figure(text, sqrt(row->distance), 0));
    for (int j = 0; j < spares->count; j++)
        put_cell(to, "<td>", taken->cells[i * to->clusters->set.spare_count + spares->items[j]]);
    for (int j = 0; j < KM_MIN(cluster->trait_count, COLUMNS_SHOWN); j++) {
        const trait *column = &cluster->traits[j];
        fprintf(to->out, "<td>%s",
                spell_figure(text, taken->values[i * taken->width + column->place],
                             column->deviation / 10));
    }
    if (names_furthest_column(to))
        put_furthest_column(to, i);
    fputc('\n', to->out);
}

static bool has_item(const leaders *list, int64_t item) {
    for (int i = 0; i < list->count; i++)
        if (list->items[i] == item)
            return true;
    return false;
}

static void put_examples(const page *to, int g) {
    const portrait *cluster = &to->clusters->portraits[g];
    const leaders *typical = &to->found->rows->ends[g][NEAREST_ROWS],
                  *odd = &to->found->rows->ends[g][FURTHEST_ROWS];
    leaders spares = choose_spares(to->clusters);
    fprintf(to->out,
            "<div class=\"scroll\"><table class=\"wide rows\">\n<tr><th><th>%s<th>distance",
            km_has_lines(to->work->table) ? "line" : "row");
    for (int j = 0; j < spares.count; j++)
        put_cell(to, "<th>", to->clusters->set.spares[spares.items[j]].name);
    for (int j = 0; j < KM_MIN(cluster->trait_count, COLUMNS_SHOWN); j++)
        put_cell(to, "<th>", cluster->traits[j].name);
    fputs(names_furthest_column(to) ? "<th>furthest out in\n" : "\n", to->out);
    for (int i = 0; i < typical->count; i++)
        put_row(to, cluster, &spares, "typical", typical->items[i]);
    for (int i = 0; i < odd->count; i++)
        if (!has_item(typical, odd->items[i]))
            put_row(to, cluster, &spares, "odd", odd->items[i]);
    fputs("</table></div>\n", to->out);
}

void put_cards(const page *to) {
    const profile *clusters = to->clusters;
    fputs("<h2>What sets each cluster apart</h2>\n<p class=\"aside\">A bar shows the cluster's "
          "mean and 80% of its rows. "
          "The grey band is the overall mean, give or take a standard deviation. Typical rows are "
          "the nearest to the "
          "centroid, and odd ones the furthest.",
          to->out);
    if (clusters->rows.n < to->work->n)
        fprintf(to->out, " Means, ranges and shares are estimated from %" PRId64 " rows.",
                clusters->rows.n);
    fputs("</p>\n", to->out);
    for (int g = 0; g < clusters->count; g++) {
        const portrait *cluster = &clusters->portraits[g];
        fprintf(to->out,
                "<section class=\"cluster\" id=\"cluster-%" PRId32 "\" style=\"--colour:#%06" PRIx32
                "\">\n<h3>Cluster %" PRId32 " <small>%" PRId64 " row%s</small></h3>\n",
                cluster->cluster, cluster_colour(to->work, cluster->cluster), cluster->cluster,
                cluster->size, plural(cluster->size));
        if (cluster->trait_count > 0)
            put_traits(to, cluster);
        put_examples(to, g);
        fputs("</section>\n", to->out);
    }
}
