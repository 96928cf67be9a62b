#include <math.h>

#include "cli/keymeans/report/html.h"

enum { TRAITS_IN_SHORT = 3 };

static const double STABLE_FROM = 0.85, UNSTABLE_BELOW = 0.6; /* of the overlap */
static const double TELLING_LINK = 0.3;

/* Its first traits, and what most of its rows have in the most telling column that was left out. */
static void put_in_short(const page *to, int g) {
    const portrait *cluster = &to->clusters->portraits[g];
    if (has_palette(to->work)) {
        fprintf(to->out, "#%06" PRIx32, cluster_colour(to->work, cluster->cluster));
        return;
    }
    int shown = 0;
    for (; shown < KM_MIN(cluster->trait_count, TRAITS_IN_SHORT) && cluster->traits[shown].verdict;
         shown++) {
        fprintf(to->out, "%s%s ", shown ? ", " : "", cluster->traits[shown].verdict);
        put_text(to, cluster->traits[shown].name);
    }
    if (shown == 0)
        fputs("no column sets it apart", to->out);
    const breakdown *column = to->clusters->breakdowns;
    leaders commonest = commonest_values(column, g, 1);
    if (commonest.count > 0 && commonest.scores[0] > 0.5 && column->strength >= TELLING_LINK) {
        put_cell(to, "<br><small>", column->name);
        put_cell(to, " is ", value_name(column->values[commonest.items[0]]));
        fputs(" in ", to->out);
        put_share(to, commonest.scores[0]);
        fputs("</small>", to->out);
    }
}

static void put_stability(const page *to, double overlap) {
    if (isnan(overlap))
        fputs("<td>too small to tell", to->out);
    else if (overlap < UNSTABLE_BELOW)
        fprintf(to->out, "<td class=\"unstable\">unstable %.2f", overlap);
    else
        fprintf(to->out, "<td>%s %.2f", overlap < STABLE_FROM ? "shifting" : "stable", overlap);
}

static void explain_overview(const page *to) {
    int64_t refitted = to->found->steady.rows;
    fputs("<p class=\"aside\">", to->out);
    if (to->clusters->others > 0)
        fprintf(to->out, "These are the %d largest clusters. ", to->clusters->count);
    if (refitted > 0) {
        fprintf(to->out, "Stability: the fit was repeated with %d other seeds", OTHER_SEEDS);
        if (refitted < to->work->n)
            fprintf(to->out, ", on a sample of %" PRId64 " rows", refitted);
        fputs(". At 1, each of them found a cluster of the very same rows.", to->out);
    } else if (to->work->given->command == FIT) {
        fputs("Stability was not measured, since a sample has too few rows for so many clusters.",
              to->out);
    }
    fputs("</p>\n", to->out);
}

void put_overview(const page *to) {
    const stability *steady = &to->found->steady;
    fprintf(to->out,
            "<h2>At a glance</h2>\n<div class=\"scroll\"><table class=\"wide\" id=\"overview\">\n"
            "<tr><th>cluster<th>rows<th>share<th class=\"words\">in short%s\n",
            steady->rows ? "<th>stability" : "");
    for (int g = 0; g < to->clusters->count; g++) {
        const portrait *cluster = &to->clusters->portraits[g];
        begin_cluster_row(to, cluster->cluster);
        fprintf(to->out, "<td>%" PRId64 "<td>", cluster->size);
        put_share(to, (double)cluster->size / (double)to->work->n);
        fputs("<td class=\"words\">", to->out);
        put_in_short(to, g);
        if (steady->rows)
            put_stability(to, steady->overlaps[g]);
        fputc('\n', to->out);
    }
    fputs("</table></div>\n", to->out);
    explain_overview(to);
}
