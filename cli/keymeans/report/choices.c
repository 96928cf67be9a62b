/* All that bears on the result, and nothing of engines or times. */
#include <string.h>

#include "cli/keymeans/report/html.h"
#include "cli/keymeans/results.h"

enum { MOST_NAMES = 40 };

static void put_columns(const page *to) {
    const job *work = to->work;
    const km_saved_model *model = &work->model;
    for (int64_t j = 0; j < KM_MIN(model->d, MOST_NAMES); j++)
        put_cell(to, j ? ", " : "<dt>Columns<dd>", work->table->names[j]);
    if (model->d > MOST_NAMES)
        fprintf(to->out, " and %" PRId64 " more", model->d - MOST_NAMES);
    if (work->given->reading.exclude)
        put_cell(to, "\n<dt>Excluded<dd>", work->given->reading.exclude);
    if (work->given->reading.weights)
        put_cell(to, "\n<dt>Weights<dd>", work->given->reading.weights);
    fprintf(
        to->out, "\n<dt>Scaling<dd>%s\n<dt>Distance<dd>%s\n",
        model->scales
            ? "standardized, so every column has the same say; distances are in standard deviations"
            : "none, so a column with larger numbers has more say",
        model->metric == KM_METRIC_COSINE ? "cosine, so only a row's direction counts"
                                          : "Euclidean");
}

static void put_training(const page *to) {
    static const char *const starts[] = {"k-means++", "random rows", "a file", "k-means||"};
    const km_options *options = &to->work->options;
    const km_report *report = km_last_report(to->work->context);
    const char *algorithm = algorithm_of(to->work);
    fprintf(to->out, "<dt>Clusters<dd>%" PRId64 ", %s\n<dt>Algorithm<dd>%s", to->work->model.k,
            to->found->chosen.tried ? "chosen by the silhouette" : "as asked",
            algorithm ? algorithm : "none");
    if (report->algorithm == KM_ALGORITHM_GROW)
        fprintf(to->out, " with effort %g", options->effort);
    else if (report->algorithm != KM_ALGORITHM_OPTIMAL)
        fprintf(to->out, ", started from %s", starts[options->init]);
    fprintf(to->out, "%s; %s after %" PRId64 " iteration%s\n<dt>Seed<dd>%" PRIu64,
            report->refined ? " and refined" : "",
            report->converged ? "converged" : "not converged", report->iterations,
            plural(report->iterations), options->seed);
    if (options->n_init > 1)
        fprintf(to->out, ", and the best of %" PRId64 " restarts", options->n_init);
    if (options->sample > 0 && options->sample < to->work->n)
        fprintf(to->out, "\n<dt>Trained on<dd>%" PRId64 " rows", options->sample);
    if (options->max_size)
        fprintf(to->out, "\n<dt>Size limit<dd>%" PRId64 " rows", options->max_size);
    if (options->balance > 0)
        fprintf(to->out, "\n<dt>Balance<dd>%g", options->balance);
    fputc('\n', to->out);
}

void put_choices(const page *to) {
    const job *work = to->work;
    fputs("<h2>The choices made</h2>\n<dl id=\"choices\">\n", to->out);
    put_columns(to);
    if (work->given->command == FIT) {
        put_training(to);
    } else {
        fputs("<dt>Fit to the model<dd>", to->out);
        print_drift(work, &to->found->drifted, to->out);
    }
    fprintf(to->out, "<dt>Inertia<dd>%.10g\n", km_last_report(work->context)->inertia);
    for (int i = 0; i < work->notes->count; i++)
        if (strncmp(work->notes->lines[i], "warning: ", strlen("warning: ")) != 0)
            put_cell(to, "<dt>Note<dd>", work->notes->lines[i]);
    fputs("</dl>\n", to->out);
    if (to->found->chosen.tried)
        draw_curves(work, to->found->chosen.tried, to->out);
}
