#include "cli/keymeans/job.h"

#include <inttypes.h>
#include <math.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include "cli/keymeans/palette.h"
#include "cli/keymeans/progress.h"
#include "cli/keymeans/ranks.h"
#include "io/escape.h"
#include "io/labelled.h"
#include "io/packed/pack.h"
#include "io/paths.h"
#include "io/watch.h"

void job_note(const job *work, const char *format, ...) {
    if (!job_speaks(work))
        return;
    char text[sizeof work->error->message];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    km_make_printable(text);
    progress_clear();
    fprintf(stderr, "%s: %s\n", work->given->program, text);
    note_list *notes = work->notes;
    if (notes) {
        notes->lines = needed(realloc(notes->lines, (size_t)(notes->count + 1) * sizeof(char *)));
        notes->lines[notes->count++] = needed(strdup(text));
    }
}

void job_note_file(const job *work, const char *path, const char *note) {
    job_note(work, "%s%s%s", path, *path ? ": " : "", note);
    const char *slash = strrchr(path, '/');
    if (slash && job_speaks(work)) {
        char *kept = work->notes->lines[work->notes->count - 1];
        const char *name = kept + strnlen(kept, (size_t)(slash + 1 - path));
        memmove(kept, name, strlen(name) + 1);
    }
}

/* Of the rank that has held the most, mapped pages of the table included. */
static double peak_mebibytes(const job *work) {
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    return (double)ranks_largest(&work->options, usage.ru_maxrss) / 1024;
}

void job_note_times(const job *work) {
    const km_report *report = km_last_report(work->context);
    job unkept = *work; /* the report is the same on every engine */
    unkept.notes = NULL;
    if (*report->fallback && (work->given->verbose || km_gpu_count()))
        job_note(&unkept, "ran on the CPU, since no GPU could be started: %s", report->fallback);
    if (!work->given->verbose)
        return;
    char device[64] = "cpu";
    if (report->device == KM_DEVICE_CUDA)
        snprintf(device, sizeof device, "cuda:%" PRId32 ", device MiB %.1f", report->device_index,
                 (double)report->device_bytes / (1 << 20));
    job_note(&unkept, "engine %s, device %s, ranks %" PRId32 ", threads %" PRId64 ", peak MiB %.1f",
             km_engine_name(report->engine), device, work->options.ranks,
             work->options.threads ? work->options.threads : km_cpu_threads(NULL, NULL),
             peak_mebibytes(work));
    job_note(&unkept,
             "ms: read %.3f, upload %.3f, prepare %.3f, seed %.3f, loop %.3f, finish %.3f, "
             "download %.3f",
             1000 * work->read_seconds, report->upload_ms, report->prepare_ms, report->seed_ms,
             report->loop_ms, report->finish_ms, report->download_ms);
}

static void show_reading(int64_t done, int64_t total, void *unused) {
    (void)unused;
    progress_show("reading", done, total);
}

static int show_fitting(const km_progress *progress, void *data) {
    static const char *const phases[] = {"seeding", "iterating", "refining"};
    const job *work = data;
    char task[96];
    snprintf(task, sizeof task, "%s, k = %" PRId64 ", run %" PRId64 " of %" PRId64,
             phases[progress->phase], work->model.k, progress->restart + 1, progress->restarts);
    progress_show(task, progress->done, progress->total);
    return 0;
}

/* Finds an output that cannot be written before the work is done, and leaves nothing behind. */
static bool probe_outputs(const settings *given, km_io_error *error) {
    for (int i = 0; i < OUTPUT_COUNT; i++) {
        const char *path = output_path(given, i);
        struct stat status;
        km_output output;
        if (path && !km_can_pack(path, error))
            return false;
        if (!path || (stat(path, &status) == 0 && S_ISFIFO(status.st_mode)))
            continue; /* closing a pipe would end its reader */
        if (!km_output_open(&output, path, error))
            return false;
        km_output_discard(&output);
    }
    return true;
}

static bool check_output_table(job *work) {
    const settings *given = work->given;
    const shards *files = &work->files;
    work->in_place = km_output_is_input(given->output, given->file);
    if (work->in_place && given->encoding)
        return KM_IO_FAIL(
            work->error,
            "cannot write %s over itself without losing its encoding; name another file",
            given->output);
    if (!given->output || !job_speaks(work))
        return true;
    if (painting_format(work))
        return check_painting(work);
    return files->count > 1
               ? km_labelled_check_joined(files->tables, files->count, given->output, work->error)
               : km_labelled_check(work->table, given->output, work->in_place, work->error);
}

static bool read_table(job *work, km_table_options reading) {
    const settings *given = work->given;
    reading.part = work->options.rank;
    reading.parts = work->options.ranks;
    reading.threads = work->options.threads ? (int)work->options.threads : -1;
    reading.progress = show_reading;
    reading.keeps_sparse = !given->standardize && !job_is_balanced(work) &&
                           work->options.algorithm <= KM_ALGORITHM_LLOYD;
    for (int i = 0; i < given->file_count; i++)
        if (reading.parts > 1 && strcmp(given->files[i], "-") == 0)
            return KM_IO_FAIL(work->error, "standard input reaches one rank only; name a file");
    double start = seconds_now();
    bool done = read_shards(&work->files, given, reading, work->error);
    work->table = work->files.tables;
    work->read_seconds = seconds_now() - start;
    return km_inputs_unchanged(work->error) && done && check_output_table(work);
}

static bool has_note(const km_table *table, const char *note) {
    for (int i = 0; i < table->note_count; i++)
        if (strcmp(table->notes[i], note) == 0)
            return true;
    return false;
}

/* A column is left out of every file alike, so that is said once. */
static void note_reading(const job *work, int file) {
    const km_table *table = &work->files.tables[file];
    const char *converted = work->files.inputs[file].note.message;
    const char *name = work->files.count > 1 ? table->path : "";
    if (*converted)
        job_note_file(work, name, converted);
    for (int i = 0; i < table->note_count; i++) {
        const char *note = table->notes[i];
        bool is_general = strncmp(note, "left out as", 11) == 0 || strncmp(note, "read as", 7) == 0;
        if (file == 0 || !is_general || !has_note(work->table, note))
            job_note_file(work, name, note);
    }
}

bool job_begin(job *work, const settings *given, const km_table_options *reading,
               km_io_error *error) {
    *work = (job){
        .given = given, .error = error, .options = given->library, .context = km_context_create()};
    work->notes = allocate(1, sizeof *work->notes);
    if (progress_wanted() && work->options.ranks == 1) {
        work->options.progress = show_fitting;
        work->options.progress_data = work;
    }
    bool ready = (work->context || KM_IO_FAIL(error, "out of memory")) &&
                 (!job_speaks(work) || probe_outputs(given, error)) && read_table(work, *reading);
    if (!ranks_agree(&work->options, ready, error))
        return false;

    const shards *files = &work->files;
    for (int file = 0; file < files->count; file++)
        note_reading(work, file);
    work->points = shards_points(files);
    if (!work->options.centroids_only)
        work->labels = allocate(work->points.n, sizeof *work->labels);
    work->n = ranks_total(&work->options, work->points.n, &work->first);
    bool pixels = km_is_image(work->table->format);
    if (work->n == 0)
        return KM_IO_FAIL(error, "%s: every %s", shards_name(files),
                          pixels ? "pixel is transparent"
                                 : "row has a missing value; see --columns");
    if (work->n < files->rows)
        job_note(work, "left out %" PRId64 " of %" PRId64 " %s", files->rows - work->n, files->rows,
                 pixels ? "pixels as transparent" : "rows for missing values");
    return true;
}

void job_end(job *work) {
    if (work->table && work->model.names == work->table->names)
        work->model.names = NULL;
    km_free_model(&work->model);
    close_shards(&work->files);
    km_context_destroy(work->context);
    for (int i = 0; i < work->notes->count; i++)
        free(work->notes->lines[i]);
    free(work->notes->lines);
    free(work->notes);
    free(work->errors);
    free(work->nearest);
    free(work->distances);
    free(work->centroids);
    free(work->labels);
}

/* The library counts the points that it was given; the user knows the file. */
static void explain_value(const job *work, int64_t row, int64_t column) {
    const km_table *table = shard_of(&work->files, &row);
    double weight = table->weights ? table->weights[row] : 1;
    bool bad_weight = column < 0 && !(weight >= 0 && weight <= KM_MAX_WEIGHT);
    double value = column < 0 ? weight : km_table_at(table, row, column);
    char place[512];
    km_table_place(table, row, bad_weight ? table->d : column, place, sizeof place);
    if (isnan(value))
        km_io_set_error(work->error, 0,
                        "%s: NaN is a missing value; --drop-missing leaves such "
                        "rows out",
                        place);
    else if (bad_weight)
        km_io_set_error(work->error, 0, "%s: a weight must be from 0 to %g, not %g", place,
                        KM_MAX_WEIGHT, value);
    else if (column < 0)
        km_io_set_error(work->error, 0,
                        "%s: a row of zeros%s has no direction for the cosine metric", place,
                        work->points.scale ? ", once standardized," : "");
    else if (isinf(value))
        km_io_set_error(work->error, 0, "%s: %g is not a finite number", place, value);
    else
        km_io_set_error(work->error, 0, "%s: %g is too large%s; the limit is %g", place, value,
                        work->points.scale ? " once standardized" : "", KM_MAX_VALUE);
}

bool job_check(job *work, km_status status) {
    const km_report *report = km_last_report(work->context);
    int64_t row = report->error_row - work->first;
    *work->error->message = '\0';
    if (status != KM_OK && (status != KM_ERROR_VALUE || report->error_row < 0))
        km_io_set_error(work->error, 0, "%s", km_error_message(work->context));
    else if (status != KM_OK && row >= 0 && row < work->points.n)
        explain_value(work->picked ? work->whole : work, work->picked ? work->picked[row] : row,
                      report->error_column);
    return ranks_agree(&work->options, km_inputs_unchanged(work->error) && status == KM_OK,
                       work->error);
}

void job_make_room(job *work, int64_t k) {
    km_saved_model *model = &work->model;
    model->k = k;
    model->centroids = allocate(k * model->d, sizeof *model->centroids);
    work->centroids = allocate(k * model->d, (size_t)km_type_bytes(model->type));
}

bool job_size(job *work, int64_t k) {
    if (k > work->n)
        return KM_IO_FAIL(work->error,
                          "%s has %" PRId64 " point%s, too few for %" PRId64 " clusters",
                          shards_name(&work->files), work->n, work->n == 1 ? "" : "s", k);
    job_make_room(work, k);
    return true;
}

bool job_fit(job *work) {
    km_saved_model *model = &work->model;
    int64_t least = km_ceil_div(work->n, model->k);
    if (work->options.max_size && work->options.max_size < least)
        return KM_IO_FAIL(work->error,
                          "--max-size must be at least %" PRId64 ", for %" PRId64
                          " points in %" PRId64 " cluster%s",
                          least, work->n, model->k, model->k == 1 ? "" : "s");
    if (!job_check(work, km_fit(work->context, &work->points, model->k, &work->options,
                                work->centroids, work->labels)))
        return false;
    for (int64_t i = 0; i < model->k * model->d; i++)
        model->centroids[i] = km_load(model->type, work->centroids, i);
    job_note_times(work);
    return true;
}
