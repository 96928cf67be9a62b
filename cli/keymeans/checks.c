#include <inttypes.h>
#include <string.h>
#include <unistd.h>

#include "cli/keymeans/settings.h"
#include "io/paths.h"
#include "io/plan.h"

const char *output_path(const settings *given, int output) {
    const char *paths[OUTPUT_COUNT] = {given->output, given->labels, given->plot,
                                       given->command == FIT ? given->model : NULL, given->report};
    return paths[output];
}

static bool is_standard(const char *path) {
    return path && strcmp(path, "-") == 0;
}

bool writes_standard_output(const settings *given) {
    for (int i = 0; i < OUTPUT_COUNT; i++)
        if (output_path(given, i) && km_output_descriptor(output_path(given, i)) == STDOUT_FILENO)
            return true;
    return false;
}

/* Only --output may replace a table of one file, which it holds, and only --model a start. */
static bool check_outputs(const settings *given, km_io_error *error) {
    const km_planned outputs[] = {
        {"--output", given->output,
         given->command == GENERATE ? KM_CONTENT_TABLE : KM_CONTENT_LABELLED,
         given->file_count == 1 ? given->file : NULL},
        {"--labels", given->labels, given->nearest ? KM_CONTENT_TABLE : KM_CONTENT_LABELS, NULL},
        {"--plot", given->plot, KM_CONTENT_PICTURE, NULL},
        {"--report", given->report, KM_CONTENT_PAGE, NULL},
        {"--model", output_path(given, MODEL_FILE), KM_CONTENT_TEXT, given->start_file},
        {"--json", given->json ? "-" : NULL, KM_CONTENT_TEXT, NULL}};
    const char *others[] = {given->start_file, given->command == PREDICT ? given->model : NULL};
    int count = sizeof outputs / sizeof *outputs;
    return km_check_plan(outputs, count, given->files, given->file_count, error) &&
           km_check_plan(outputs, count, others, sizeof others / sizeof *others, error);
}

static bool check_needs(const settings *given, km_io_error *error) {
    if (!given->file && given->command != GENERATE && given->command != INFO)
        return KM_IO_FAIL(error, "name a file to read, or - for standard input");
    if (given->command == FIT && given->k_count && given->start_file)
        return KM_IO_FAIL(error,
                          "a start file sets the number of clusters, so -k cannot be a list");
    if (given->command == PREDICT && !given->model)
        return KM_IO_FAIL(error, "predict needs --model");
    if (given->command == SWEEP && !given->k)
        return KM_IO_FAIL(error, "sweep needs -k, such as -k 2..12");
    if (given->command == SWEEP && given->start_file)
        return KM_IO_FAIL(error, "--init needs kmeans++, random or scalable, not \"%s\"",
                          given->start_file);
    if (given->library.sample > 0 && given->library.sample < given->k)
        return KM_IO_FAIL(
            error, "--sample needs at least a row for each of the %" PRId64 " clusters", given->k);
    if (given->library.centroids_only && (given->labels || given->output || given->plot))
        return KM_IO_FAIL(error, "--centroids-only leaves no labels for %s",
                          given->labels ? "--labels" : (given->output ? "--output" : "--plot"));
    if (given->library.centroids_only && given->report)
        return KM_IO_FAIL(error, "--centroids-only leaves no labels for --report");
    int from_standard = is_standard(given->start_file) + is_standard(given->input) +
                        is_standard(given->answer) +
                        (given->command == PREDICT && is_standard(given->model));
    for (int i = 0; i < given->file_count; i++)
        from_standard += is_standard(given->files[i]);
    return from_standard < 2 || KM_IO_FAIL(error, "only one input can be standard input");
}

bool check_settings(settings *given, km_io_error *error) {
    if (given->command == GENERATE) {
        if (given->file && given->output)
            return KM_IO_FAIL(error, "give FILE or --output, not both");
        if (!given->output)
            given->output = given->file ? given->file : "-";
        given->file = NULL;
        given->file_count = 0;
    }
    if (given->nearest && !given->labels)
        given->labels = "-";
    if (given->distances && !given->output)
        given->output = "-";
    return check_needs(given, error) && check_outputs(given, error);
}
