/* Standard output says nothing of engines or times, so it too is the same everywhere. */
#include <inttypes.h>
#include <math.h>

#include "cli/keymeans/palette.h"
#include "cli/keymeans/results.h"
#include "io/escape.h"
#include "io/number.h"

enum { LINE_WIDTH = 100 };

typedef struct column_style {
    char name[64];
    int digits, width;
} column_style;

static int larger(int a, int b) {
    return a > b ? a : b;
}

static const char *spell_centre(char text[2 * KM_NUMBER_CHARS], int digits, double value) {
    snprintf(text, 2 * KM_NUMBER_CHARS, "%.*g", digits, value);
    return isnan(value) ? "-" : text;
}

/* Six digits, or three of an estimate, or more to tell apart centres that are far from the origin.
 */
static column_style style_of(const job *work, const centres *table, int64_t j) {
    column_style style = {.digits = table->rows < work->n ? 3 : 6};
    snprintf(style.name, sizeof style.name, "%s", work->model.names[j]);
    km_make_printable(style.name);
    double low = INFINITY, high = -INFINITY;
    for (int64_t c = 0; c < table->clusters; c++) {
        low = fmin(low, table->values[c * table->columns + j]);
        high = fmax(high, table->values[c * table->columns + j]);
    }
    double size = fmax(fabs(low), fabs(high));
    if (size >= 1 && size < 1e12)
        style.digits = larger(style.digits, (int)log10(size) + 1);
    if (high - low > 1e-12 * size)
        style.digits = larger(style.digits, (int)log10(size / (high - low)) + 3);
    style.width = km_text_width(style.name);
    char text[2 * KM_NUMBER_CHARS];
    for (int64_t c = 0; c < table->clusters; c++)
        style.width = larger(
            style.width,
            km_text_width(spell_centre(text, style.digits, table->values[c * table->columns + j])));
    return style;
}

/* As many columns from `first` on as fit a line. Gives the next one. */
static int64_t print_block(const job *work, const centres *table, int64_t first, FILE *out) {
    char text[2 * KM_NUMBER_CHARS];
    const int64_t *sizes = km_last_report(work->context)->sizes;
    int size_width = 2 + larger(4, snprintf(NULL, 0, "%" PRId64, work->n));
    int used =
        fprintf(out, "\ncluster%*s", work->labels ? size_width : 0, work->labels ? "size" : "");
    column_style styles[MOST_CENTRE_COLUMNS];
    int64_t end = first;
    for (; end < table->columns; end++) {
        const column_style *style = &styles[end];
        styles[end] = style_of(work, table, end);
        used += 2 + style->width;
        if (used > LINE_WIDTH && end > first)
            break;
        fprintf(out, "  %*s%s", style->width - km_text_width(style->name), "", style->name);
    }
    for (int64_t c = 0; c < table->clusters; c++) {
        fprintf(out, "\n%7" PRId64, c);
        if (work->labels)
            fprintf(out, "%*" PRId64, size_width, sizes[c]);
        for (int64_t j = first; j < end; j++)
            fprintf(out, "  %*s", styles[j].width,
                    spell_centre(text, styles[j].digits, table->values[c * table->columns + j]));
    }
    fputc('\n', out);
    return end;
}

const char *algorithm_of(const job *work) {
    const km_report *report = km_last_report(work->context);
    if (report->algorithm == KM_ALGORITHM_GROW)
        return "grow";
    if (report->algorithm == KM_ALGORITHM_OPTIMAL)
        return "optimal";
    return report->algorithm == KM_ALGORITHM_LLOYD || report->iterations ? "lloyd" : NULL;
}

void print_drift(const job *work, const drift *drifted, FILE *out) {
    char text[KM_NUMBER_CHARS];
    fprintf(out, "The median distance to a centroid is %s", spell_figure(text, drifted->median, 0));
    if (work->model.reach.known)
        fprintf(out, ", and was %s in the fit", spell_figure(text, work->model.reach.median, 0));
    fputs(".\n", out);
}

static void print_story(const job *work, const findings *found, FILE *out) {
    if (work->given->command == PREDICT) {
        fputs("\nThe table has the means of these rows", out);
        if (found->table.rows < work->n)
            fprintf(out, ", estimated from %" PRId64 " of them", found->table.rows);
        fputs(".\n", out);
        print_drift(work, &found->drifted, out);
    }
    if (work->given->command == FIT && found->printed && work->model.metric == KM_METRIC_COSINE)
        fputs("\nThe table has the clusters' directions, and the profiles their means.\n", out);
    if (found->chosen.tried)
        fprintf(out, "\n%s\n", found->chosen.words);
    if (has_palette(work))
        print_palette(work, out);
    if (found->printed)
        print_profile(work, found->printed, out);
}

void print_summary(const job *work, const findings *found, FILE *out) {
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
    if (work->labels && job_is_balanced(work))
        fputs("balanced: a row's label is not always its nearest centroid, which predict gives\n",
              out);

    const centres *table = &found->table;
    for (int64_t j = 0; j < table->columns;)
        j = print_block(work, table, j, out);
    if (table->clusters < model->k || table->columns < model->d)
        fprintf(out, "\nThat is %" PRId64 " of the clusters and %" PRId64 " of the columns%s.\n",
                table->clusters, table->columns,
                work->given->command == FIT ? "; --json gives all" : "");
    if (!work->given->brief)
        print_story(work, found, out);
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

static const char *json_number(char text[KM_NUMBER_CHARS], double value) {
    return isnan(value) ? "null" : km_format_double(text, value);
}

static void print_findings_json(const job *work, const findings *found, FILE *out) {
    char texts[3][KM_NUMBER_CHARS];
    const curves *tried = found->chosen.tried;
    for (int i = 0; tried && i < tried->count; i++) {
        if (i == 0)
            fprintf(out, "  \"choice\": {\"clarity\": \"%s\", \"silhouettes\": {",
                    found->chosen.clarity);
        fprintf(out, "\"%.0f\": %s%s", tried->k[i], json_number(texts[0], tried->silhouette[i]),
                i + 1 < tried->count ? ", " : "}},\n");
    }
    const km_saved_reach *reach = &work->model.reach;
    if (work->given->command == PREDICT)
        fprintf(out,
                "  \"drift\": {\"median\": %s, \"fitted_median\": %s, \"far_share\": %s, "
                "\"warned\": %s},\n",
                json_number(texts[0], found->drifted.median),
                json_number(texts[1], reach->known ? reach->median : NAN),
                json_number(texts[2], found->drifted.far_share),
                found->drifted.warned ? "true" : "false");
    for (int64_t c = 0; has_palette(work) && c < work->model.k; c++)
        fprintf(out, "%s\"#%06" PRIx32 "\"%s", c ? "" : "  \"palette\": [", cluster_colour(work, c),
                c + 1 < work->model.k ? ", " : "],\n");
}

void print_json(const job *work, const findings *found, FILE *out) {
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
    fprintf(out, ",\n  \"balanced\": %s,\n", job_is_balanced(work) ? "true" : "false");
    print_findings_json(work, found, out);
    fputs("  \"centroids\": [\n", out);
    for (int64_t c = 0; c < model->k; c++) {
        for (int64_t j = 0; j < model->d; j++)
            fprintf(out, "%s%s", j ? ", " : "    [",
                    km_format_double(text, km_saved_centre(model, c, j)));
        fputs(c + 1 < model->k ? "],\n" : "]\n", out);
    }
    fputs("  ]\n}\n", out);
}
