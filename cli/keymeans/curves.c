#include "cli/keymeans/curves.h"

#include <stdlib.h>

#include "cli/keymeans/plot.h"
#include "cli/keymeans/silhouette.h"
#include "io/svg.h"

enum { SILHOUETTE_ROWS = 2000, PANEL_WIDTH = 460, PANEL_HEIGHT = 380 };

curves *begin_curves(const job *work) {
    curves *found = allocate(1, sizeof *found);
    found->best = -1;
    found->rows = take_sketch(work, SILHOUETTE_ROWS);
    found->distances = pair_distances(&found->rows);
    return found;
}

void free_curves(curves *found) {
    if (!found)
        return;
    free(found->distances);
    free_sample(&found->rows);
    free(found);
}

bool extend_curves(job *work, curves *found, int64_t k) {
    work->model.k = k;
    if (!job_fit(work))
        return false;
    const km_report *report = km_last_report(work->context);
    label_sample(work, &found->rows);
    int i = found->count++;
    found->k[i] = (double)k;
    found->inertia[i] = report->inertia;
    found->iterations[i] = report->iterations;
    found->converged[i] = report->converged;
    found->silhouette[i] = silhouette(&found->rows, found->distances, k);
    if (found->silhouette[i] > (found->best < 0 ? -2 : found->silhouette[found->best]))
        found->best = i;
    return true;
}

static void draw_panel(FILE *out, const curves *found, int panel, const char *title) {
    const double *y = panel ? found->silhouette : found->inertia;
    km_chart chart = {.out = out,
                      .left = panel * PANEL_WIDTH,
                      .width = PANEL_WIDTH,
                      .height = PANEL_HEIGHT,
                      .title = title,
                      .x = km_axis_around("clusters", found->k, found->count),
                      .y = km_axis_around(panel ? "silhouette" : "inertia", y, found->count)};
    chart.x.whole = true;
    km_chart_axes(&chart);
    km_chart_line(&chart, found->k, y, found->count, km_svg_colour(0));
    km_chart_dots(&chart, found->k, y, found->count, 3.5, km_svg_colour(0));
    if (found->best >= 0)
        km_chart_dots(&chart, found->k + found->best, y + found->best, 1, 6, km_svg_colour(1));
}

void draw_curves(const job *work, const curves *found, FILE *out) {
    char name[64], verdict[64] = "No silhouette for one cluster";
    snprintf(name, sizeof name, "%.40s", short_name(work->table));
    if (found->best >= 0)
        snprintf(verdict, sizeof verdict, "The silhouette is highest at k = %.0f",
                 found->k[found->best]);
    km_svg_begin(out, 2 * PANEL_WIDTH, PANEL_HEIGHT);
    draw_panel(out, found, 0, name);
    draw_panel(out, found, 1, verdict);
    km_svg_end(out);
}
