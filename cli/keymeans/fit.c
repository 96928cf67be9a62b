#include <inttypes.h>
#include <stdlib.h>

#include "cli/keymeans/ranks.h"
#include "cli/keymeans/results.h"
#include "io/match.h"
#include "io/writer.h"

static km_known_columns columns_of(const km_saved_model *model) {
    return (km_known_columns){(const char *const *)model->names, model->d, model->named,
                              model->width ? model->width : model->d};
}

/* The start's values are in the table's units. */
static void set_start(job *work, int64_t cluster, int64_t column, double value) {
    km_store(work->model.type, work->centroids, cluster * work->model.d + column,
             km_saved_scaled(&work->model, column, value));
}

static bool size_start(job *work, const char *name, int64_t k) {
    if (work->given->k && work->given->k != k)
        return KM_IO_FAIL(work->error, "%s holds %" PRId64 " centroids, but -k is %" PRId64, name,
                          k, work->given->k);
    return job_size(work, k);
}

static bool start_from_table(job *work, km_input *input) {
    const char *name = input->name;
    km_known_columns known = columns_of(&work->model);
    km_table_options reading = {.type = KM_FLOAT64, .known = &known, .flags_absent = true};
    km_table start;
    if (!km_input_parse(input, &start, reading, work->error))
        return false;
    for (int i = 0; i < start.note_count; i++)
        job_note_file(work, name, start.notes[i]);
    bool done = size_start(work, name, start.n);
    for (int64_t c = 0; done && c < start.n; c++)
        for (int64_t j = 0; j < start.d; j++)
            set_start(work, c, j, km_table_at(&start, c, j));
    km_table_free(&start);
    return done;
}

/* The old model's column for each of the table's, or -1. */
static bool match_columns(const km_saved_model *old, const km_table *table, int64_t *columns) {
    if (old->named && table->named)
        return km_match_names((const char *const *)table->names, table->d,
                              (const char *const *)old->names, old->d, columns);
    for (int64_t j = 0; j < table->d; j++)
        columns[j] = old->d == table->d ? j : -1;
    return true;
}

static bool start_from_model(job *work, const km_input *input) {
    km_saved_model old;
    if (!km_parse_model(&old, input->name, input->file.bytes, input->file.size, work->error))
        return false;
    int64_t *columns = allocate(work->table->d, sizeof *columns);
    bool done =
        size_start(work, input->name, old.k) &&
        (match_columns(&old, work->table, columns) || KM_IO_FAIL(work->error, "out of memory"));
    for (int64_t j = 0; done && j < work->table->d; j++) {
        done = columns[j] >= 0 || KM_IO_FAIL(work->error,
                                             "the columns of %s are not the table's: it "
                                             "has none for \"%s\"",
                                             input->name, work->table->names[j]);
        for (int64_t c = 0; done && c < old.k; c++)
            set_start(work, c, j, km_saved_centre(&old, c, columns[j]));
    }
    free(columns);
    km_free_model(&old);
    return done;
}

static bool read_start(job *work) {
    km_input input = {0};
    bool done = km_input_open(&input, work->given->start_file, work->error) ||
                KM_IO_FAIL(work->error, "--init needs kmeans++, random, scalable or a file: %s",
                           work->error->message);
    done =
        done && (km_is_model(input.file.bytes, input.file.size) ? start_from_model(work, &input)
                                                                : start_from_table(work, &input));
    km_input_close(&input);
    work->options.start = work->centroids;
    return done;
}

static bool fit(job *work, findings *found) {
    const settings *given = work->given;
    bool chooses = given->k_count || (!given->k && !given->start_file);
    if (chooses && !choose_k(work, &found->chosen))
        return false;
    bool sized =
        given->start_file ? read_start(work) : job_size(work, chooses ? found->chosen.k : given->k);
    if (!ranks_agree(&work->options, sized, work->error) || !job_fit(work))
        return false;
    const km_report *report = km_last_report(work->context);
    if (work->labels && report->clusters_used < work->model.k)
        job_note(work,
                 "warning: only %" PRId64 " of the %" PRId64 " clusters are used; the table may "
                 "have too few distinct points",
                 report->clusters_used, work->model.k);
    if (!report->converged && work->options.max_iter > 0)
        job_note(work, "warning: stopped at --max-iter %" PRId64 " before converging",
                 work->options.max_iter);
    return write_results(work, found);
}

bool run_fit(const settings *given, km_io_error *error) {
    job work;
    findings found = {0};
    bool done =
        job_begin(&work, given, &given->reading, error) && job_prepare(&work) && fit(&work, &found);
    free_findings(&found);
    job_end(&work);
    return done;
}

static bool find_nearest(job *work) {
    const settings *given = work->given;
    int64_t m = given->nearest;
    if (m > work->model.k)
        return KM_IO_FAIL(work->error,
                          "--nearest %" PRId64 " is more than the model's %" PRId64 " clusters", m,
                          work->model.k);
    if (!km_format_holds(km_ending_of(given->labels).format, work->files.rows, 2 * m, given->labels,
                         work->error))
        return false;
    work->nearest = allocate(work->points.n * m, sizeof *work->nearest);
    work->distances = allocate(work->points.n * m, sizeof *work->distances);
    if (!job_check(work, km_nearest_m(work->context, &work->points, work->centroids, work->model.k,
                                      m, &work->options, work->nearest, work->distances)))
        return false;
    for (int64_t i = 0; i < work->points.n; i++)
        work->labels[i] = work->nearest[i * m];
    return true;
}

static bool predict(job *work, findings *found) {
    const settings *given = work->given;
    const km_saved_model *model = &work->model;
    if (model->named != work->table->named && !work->given->reading.columns)
        job_note(work, "matched the columns by their order, since only the %s has names",
                 model->named ? "model" : "table");
    job_scale(work);
    work->centroids = allocate(model->k * model->d, (size_t)km_type_bytes(model->type));
    for (int64_t i = 0; i < model->k * model->d; i++)
        km_store(model->type, work->centroids, i, model->centroids[i]);
    if (work->given->nearest && !find_nearest(work))
        return false;
    if (given->distances || given->report)
        work->errors = allocate(work->points.n, sizeof *work->errors);
    /* The summary and the plot need a report of the sizes and the inertia. */
    bool needs_report =
        !given->nearest || !writes_standard_output(given) || given->plot || work->errors;
    if (needs_report &&
        !job_check(work, km_predict(work->context, &work->points, work->centroids, model->k,
                                    &work->options, work->labels, work->errors)))
        return false;
    job_note_times(work);
    found->drifted = measure_drift(work);
    return write_results(work, found);
}

bool run_predict(const settings *given, km_io_error *error) {
    km_saved_model model;
    if (!ranks_agree(&given->library, km_open_model(&model, given->model, error), error)) {
        km_free_model(&model);
        return false;
    }
    km_known_columns known = columns_of(&model);
    km_table_options reading = given->reading;
    reading.known = &known;
    reading.type = model.type;
    settings applied = *given;
    applied.library.metric = model.metric;
    applied.standardize = model.means;
    job work;
    findings found = {0};
    bool done = job_begin(&work, &applied, &reading, error);
    work.model = model;
    done = done && predict(&work, &found);
    free_findings(&found);
    job_end(&work);
    return done;
}
