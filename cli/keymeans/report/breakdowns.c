#include <math.h>

#include "cli/keymeans/report/html.h"

enum { VALUES_SHOWN = MOST_GRADES };

static const char *strength_in_words(double strength) {
    if (strength < FAINTEST_LINK)
        return "no link";
    return strength < 0.3 ? "a weak link" : (strength < 0.6 ? "some link" : "a strong link");
}

static void put_shaded(const page *to, double share) {
    fprintf(to->out, "<td style=\"background:rgba(0,114,178,%.2f)\">", 0.5 * share);
    put_share(to, share);
}

static void put_figures(const page *to, const breakdown *column, int group) {
    char text[KM_NUMBER_CHARS];
    double rest = 0;
    if (column->count == 0)
        fprintf(to->out, "<td>%s", spell_figure(text, column->figures[group], column->deviation));
    for (int64_t v = 0; v < column->count; v++) {
        if (v < VALUES_SHOWN)
            put_shaded(to, column->figures[group * column->count + v]);
        else
            rest += column->figures[group * column->count + v];
    }
    if (column->count <= VALUES_SHOWN) {
        fputc('\n', to->out);
        return;
    }
    put_shaded(to, rest);
    leaders commonest = commonest_values(column, group, 1);
    fputs("<td class=\"words\">", to->out);
    if (commonest.count > 0) {
        put_text(to, value_name(column->values[commonest.items[0]]));
        fputc(' ', to->out);
        put_share(to, commonest.scores[0]);
    }
    fputc('\n', to->out);
}

static void put_breakdown(const page *to, const breakdown *column) {
    put_cell(to, "<section>\n<h3>", column->name);
    fprintf(to->out,
            " <small>%s with the clusters, %.2f</small></h3>\n<div class=\"scroll\"><table "
            "class=\"breakdown\">\n<tr><th>cluster%s",
            strength_in_words(column->strength), floor(100 * column->strength + 1e-9) / 100,
            column->count ? "" : "<th>mean");
    for (int64_t v = 0; v < KM_MIN(column->count, VALUES_SHOWN); v++)
        put_cell(to, "<th>", value_name(column->values[v]));
    if (column->count > VALUES_SHOWN)
        fprintf(to->out, "<th>%" PRId64 " more<th class=\"words\">commonest",
                column->count - VALUES_SHOWN);
    fputc('\n', to->out);
    for (int g = 0; g < to->clusters->count; g++) {
        begin_cluster_row(to, to->clusters->portraits[g].cluster);
        put_figures(to, column, g);
    }
    fputs("<tr><td>overall", to->out);
    put_figures(to, column, to->clusters->count + 1);
    fputs("</table></div>\n</section>\n", to->out);
}

void put_breakdowns(const page *to) {
    if (to->clusters->breakdown_count == 0)
        return;
    fputs("<h2>The columns that were left out</h2>\n<p class=\"aside\">The clustering did not "
          "see these. "
          "A percentage is of the cluster's rows, and a link runs from 0 to 1.</p>\n<div "
          "class=\"flow\">\n",
          to->out);
    for (int i = 0; i < to->clusters->breakdown_count; i++)
        put_breakdown(to, &to->clusters->breakdowns[i]);
    fputs("</div>\n", to->out);
}
