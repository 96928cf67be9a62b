#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#include "cli/keymeans/plot.h"
#include "cli/keymeans/progress.h"
#include "cli/keymeans/ranks.h"
#include "cli/keymeans/results.h"
#include "cli/keymeans/silhouette.h"
#include "io/number.h"
#include "io/output.h"
#include "io/svg.h"

enum { SILHOUETTE_ROWS = 2000, PANEL_WIDTH = 460, PANEL_HEIGHT = 380 };

typedef struct curves {
    int count, best; /* the place of the highest silhouette, or -1 */
    int64_t sampled;
    double k[MOST_SWEPT], inertia[MOST_SWEPT], silhouette[MOST_SWEPT];
    int64_t iterations[MOST_SWEPT];
    bool converged[MOST_SWEPT];
} curves;

static bool measure(job *work, curves *found) {
    sample rows = take_sample(work, SILHOUETTE_ROWS);
    double *distances = pair_distances(&rows);
    found->best = -1;
    found->sampled = rows.n;
    for (int i = 0; i < work->given->k_count; i++, found->count++) {
        work->model.k = work->given->ks[i];
        if (!job_fit(work))
            break;
        const km_report *report = km_last_report(work->context);
        label_sample(work, &rows);
        found->k[i] = (double)work->model.k;
        found->inertia[i] = report->inertia;
        found->iterations[i] = report->iterations;
        found->converged[i] = report->converged;
        found->silhouette[i] = silhouette(&rows, distances, work->model.k);
        if (found->silhouette[i] > (found->best < 0 ? -2 : found->silhouette[found->best]))
            found->best = i;
    }
    free(distances);
    free_sample(&rows);
    return found->count == work->given->k_count;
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

static bool save_plot(const job *work, const curves *found) {
    km_output file;
    if (!km_output_open(&file, work->given->plot, work->error))
        return false;
    char name[64], verdict[64] = "No silhouette for one cluster";
    snprintf(name, sizeof name, "%.40s", short_name(work->table));
    if (found->best >= 0)
        snprintf(verdict, sizeof verdict, "The silhouette is highest at k = %.0f",
                 found->k[found->best]);
    km_svg_begin(file.stream, 2 * PANEL_WIDTH, PANEL_HEIGHT);
    draw_panel(file.stream, found, 0, name);
    draw_panel(file.stream, found, 1, verdict);
    km_svg_end(file.stream);
    return km_output_commit(&file, work->error);
}

static void print_table(const job *work, const curves *found) {
    printf("%" PRId64 " points, %" PRId64 " column%s; silhouettes among %" PRId64 " points\n\n",
           work->n, work->model.d, work->model.d == 1 ? "" : "s", found->sampled);
    printf("%6s  %16s  %10s  %10s\n", "k", "inertia", "silhouette", "iterations");
    for (int i = 0; i < found->count; i++) {
        char score[KM_NUMBER_CHARS] = "-";
        if (!isnan(found->silhouette[i]))
            snprintf(score, sizeof score, "%.4f", found->silhouette[i]);
        printf("%6.0f  %16.10g  %10s  %10" PRId64 "%s%s\n", found->k[i], found->inertia[i], score,
               found->iterations[i], found->converged[i] ? "" : "  not converged",
               i == found->best ? "  highest silhouette" : "");
    }
}

static void print_curves_json(const job *work, const curves *found) {
    begin_json(work, stdout);
    printf("  \"silhouette_points\": %" PRId64 ",\n  \"results\": [\n", found->sampled);
    for (int i = 0; i < found->count; i++) {
        char inertia[KM_NUMBER_CHARS], score[KM_NUMBER_CHARS];
        printf("    {\"k\": %.0f, \"inertia\": %s, \"silhouette\": %s, \"iterations\": %" PRId64
               ", \"converged\": %s}%s\n",
               found->k[i], km_format_double(inertia, found->inertia[i]),
               isnan(found->silhouette[i]) ? "null" : km_format_double(score, found->silhouette[i]),
               found->iterations[i], found->converged[i] ? "true" : "false",
               i + 1 < found->count ? "," : "");
    }
    puts("  ]\n}");
}

static bool report_curves(const job *work, const curves *found) {
    progress_clear();
    if (work->given->plot && !save_plot(work, found))
        return false;
    if (work->given->json)
        print_curves_json(work, found);
    else if (!writes_standard_output(work->given))
        print_table(work, found);
    return true;
}

bool run_sweep(const settings *given, km_io_error *error) {
    job work;
    curves *found = allocate(1, sizeof *found);
    bool done =
        job_begin(&work, given, &given->reading, error) && job_prepare(&work) &&
        job_size(&work, given->k) && measure(&work, found) &&
        ranks_agree(&work.options, !job_speaks(&work) || report_curves(&work, found), error);
    free(found);
    job_end(&work);
    return done;
}
