/* Standard output says nothing of engines or times, so it too is the same everywhere. */
#include <inttypes.h>
#include <math.h>

#include "cli/keymeans/results.h"
#include "io/escape.h"
#include "io/number.h"

enum { LINE_WIDTH = 100, MOST_CLUSTERS = 256, MOST_COLUMNS = 64, COLUMNS_OF_MANY = 6 };

typedef struct column_style {
    char name[64];
    int digits, width;
} column_style;

static int larger(int a, int b) {
    return a > b ? a : b;
}

/* Six digits, or more to tell apart centres that are far from the origin. */
static column_style style_of(const km_saved_model *model, int64_t j, int64_t clusters) {
    column_style style = {.digits = 6};
    snprintf(style.name, sizeof style.name, "%s", model->names[j]);
    km_make_printable(style.name);
    double low = INFINITY, high = -INFINITY;
    for (int64_t c = 0; c < clusters; c++) {
        low = fmin(low, km_saved_centre(model, c, j));
        high = fmax(high, km_saved_centre(model, c, j));
    }
    double size = fmax(fabs(low), fabs(high));
    if (size >= 1 && size < 1e12)
        style.digits = larger(style.digits, (int)log10(size) + 1);
    if (high - low > 1e-12 * size)
        style.digits = larger(style.digits, (int)log10(size / (high - low)) + 3);
    style.width = km_text_width(style.name);
    for (int64_t c = 0; c < clusters; c++)
        style.width = larger(style.width,
                             snprintf(NULL, 0, "%.*g", style.digits, km_saved_centre(model, c, j)));
    return style;
}

/* As many columns from `first` on as fit a line. Gives the next one. */
static int64_t print_block(const job *work, int64_t first, int64_t columns, int64_t clusters,
                           FILE *out) {
    const km_saved_model *model = &work->model;
    const int64_t *sizes = km_last_report(work->context)->sizes;
    int size_width = 2 + larger(4, snprintf(NULL, 0, "%" PRId64, work->n));
    int used =
        fprintf(out, "\ncluster%*s", work->labels ? size_width : 0, work->labels ? "size" : "");
    column_style styles[MOST_COLUMNS];
    int64_t end = first;
    for (; end < columns; end++) {
        const column_style *style = &styles[end];
        styles[end] = style_of(model, end, clusters);
        used += 2 + style->width;
        if (used > LINE_WIDTH && end > first)
            break;
        fprintf(out, "  %*s%s", style->width - km_text_width(style->name), "", style->name);
    }
    for (int64_t c = 0; c < clusters; c++) {
        fprintf(out, "\n%7" PRId64, c);
        if (work->labels)
            fprintf(out, "%*" PRId64, size_width, sizes[c]);
        for (int64_t j = first; j < end; j++)
            fprintf(out, "  %*.*g", styles[j].width, styles[j].digits,
                    km_saved_centre(model, c, j));
    }
    fputc('\n', out);
    return end;
}

static const char *plural(int64_t count) {
    return count == 1 ? "" : "s";
}

/* As --algorithm has it, or NULL when none ran. */
static const char *algorithm_of(const job *work) {
    const km_report *report = km_last_report(work->context);
    if (report->algorithm == KM_ALGORITHM_GROW)
        return "grow";
    if (report->algorithm == KM_ALGORITHM_OPTIMAL)
        return "optimal";
    return report->algorithm == KM_ALGORITHM_LLOYD || report->iterations ? "lloyd" : NULL;
}

static bool is_balanced(const job *work) {
    return work->options.max_size || work->options.balance > 0;
}

void print_summary(const job *work, FILE *out) {
    const km_saved_model *model = &work->model;
    const km_report *report = km_last_report(work->context);
    fprintf(out, "%" PRId64 " point%s, %" PRId64 " column%s, %" PRId64 " cluster%s\n", work->n,
            plural(work->n), model->d, plural(model->d), model->k, plural(model->k));
    if (work->labels)
        fprintf(out, "inertia %.10g%s%s", report->inertia,
                model->scales ? " in standardized units" : "",
                model->metric == KM_METRIC_COSINE ? " on the unit sphere" : "");
    else
        fputs("centroids only", out);
    if (work->given->command == FIT)
        fprintf(out, ", %s after %" PRId64 " iteration%s",
                report->converged ? "converged" : "not converged", report->iterations,
                plural(report->iterations));
    if (algorithm_of(work))
        fprintf(out, " (algorithm %s)", algorithm_of(work));
    fputc('\n', out);
    if (work->labels && is_balanced(work))
        fputs("balanced: a row's label is not always its nearest centroid, which predict gives\n",
              out);

    int64_t clusters = model->k < MOST_CLUSTERS ? model->k : MOST_CLUSTERS;
    int64_t columns = model->d <= MOST_COLUMNS ? model->d : COLUMNS_OF_MANY;
    for (int64_t j = 0; j < columns;)
        j = print_block(work, j, columns, clusters, out);
    if (clusters < model->k || columns < model->d)
        fprintf(out,
                "\nThat is %" PRId64 " of the clusters and %" PRId64
                " of the columns; --json gives all.\n",
                clusters, columns);
}

void begin_json(const job *work, FILE *out) {
    const km_saved_model *model = &work->model;
    fprintf(out,
            "{\n  \"n\": %" PRId64 ",\n  \"d\": %" PRId64 ",\n  \"dropped\": %" PRId64
            ",\n  \"columns\": [",
            work->n, model->d, work->files.rows - work->n);
    for (int64_t j = 0; j < model->d; j++) {
        fputs(j ? ", " : "", out);
        km_write_json_string(out, model->names[j]);
    }
    fprintf(out, "],\n  \"type\": \"%s\",\n  \"metric\": \"%s\",\n  \"standardized\": %s,\n",
            model->type == KM_FLOAT32 ? "float32" : "float64",
            model->metric == KM_METRIC_COSINE ? "cosine" : "euclidean",
            model->scales ? "true" : "false");
}

void print_json(const job *work, FILE *out) {
    const km_saved_model *model = &work->model;
    const km_report *report = km_last_report(work->context);
    bool fitted = work->given->command == FIT;
    char text[KM_NUMBER_CHARS];
    begin_json(work, out);
    fprintf(out,
            "  \"k\": %" PRId64 ",\n  \"iterations\": %" PRId64 ",\n  \"converged\": %s,\n"
            "  \"inertia\": %s,\n  \"sizes\": %s",
            model->k, fitted ? report->iterations : 0,
            !fitted || report->converged ? "true" : "false",
            work->labels ? km_format_double(text, report->inertia) : "null",
            work->labels ? "[" : "null");
    for (int64_t c = 0; work->labels && c < model->k; c++)
        fprintf(out, "%" PRId64 "%s", report->sizes[c], c + 1 < model->k ? ", " : "]");
    fputs(",\n  \"algorithm\": ", out);
    if (algorithm_of(work))
        km_write_json_string(out, algorithm_of(work));
    else
        fputs("null", out);
    fprintf(out, ",\n  \"balanced\": %s,\n  \"centroids\": [\n",
            is_balanced(work) ? "true" : "false");
    for (int64_t c = 0; c < model->k; c++) {
        for (int64_t j = 0; j < model->d; j++)
            fprintf(out, "%s%s", j ? ", " : "    [",
                    km_format_double(text, km_saved_centre(model, c, j)));
        fputs(c + 1 < model->k ? "],\n" : "]\n", out);
    }
    fputs("  ]\n}\n", out);
}
