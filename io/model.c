/*     # keymeans model 1
 *     # clusters: 2
 *     # type: float64
 *     # metric: euclidean
 *     # scaling: standardized     or none, and then the next three kinds of line are absent
 *     # mean: 5.8,3.1
 *     # scale: 0.8,0.4
 *     # standardized: -1,0.75     one for each cluster, since undoing the scaling rounds
 *     # standardized: 0.5,-0.5
 *     length,width
 *     5,3.4
 *     6.2,2.9
 *     # end
 *
 * Version 2 has more before the columns' names: the first of these lines, or the rest, which are
 * for mini-batches, or both.
 *
 *     # distances: 0.9,2.4        the fitted rows' median and 99th percentile
 *     # seed: 7
 *     # steps: 12
 *     # rows: 12288
 *     # starved: 0.01
 *     # weight: 4000              one for each cluster
 *     # weight: 8288
 */
#include "io/model.h"

#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "io/file.h"
#include "io/number.h"
#include "io/output.h"
#include "io/text/lines.h"
#include "io/writer.h"

#define MAGIC "# keymeans model "

enum { PLAIN_VERSION = 1, NEWEST_VERSION = 2 };

double km_saved_centre(const km_saved_model *model, int64_t cluster, int64_t column) {
    double value = model->centroids[cluster * model->d + column];
    return model->scales ? value * model->scales[column] + model->means[column] : value;
}

/* ---- Writing ------------------------------------------------------------------------------ */

static void write_list(FILE *out, const char *key, const double *values, int64_t count) {
    km_writer writer = {.out = out, .format = KM_FORMAT_TEXT, .type = KM_FLOAT64, .d = count};
    fprintf(out, "# %s: ", key);
    km_writer_row(&writer, values);
}

static void write_pieces(const km_saved_pieces *pieces, int64_t k, FILE *out) {
    fprintf(out, "# seed: %" PRIu64 "\n# steps: %" PRId64 "\n# rows: %" PRId64 "\n", pieces->seed,
            pieces->steps, pieces->rows);
    write_list(out, "starved", &pieces->starved, 1);
    for (int64_t c = 0; c < k; c++)
        write_list(out, "weight", pieces->weights + c, 1);
}

static void write_table(const km_saved_model *model, FILE *out) {
    km_writer header = {.out = out,
                        .format = KM_FORMAT_TEXT,
                        .d = model->d,
                        .names = (const char *const *)model->names};
    km_writer_begin(&header);
    if (!model->names)
        km_write_numbered_names(&header);
    for (int64_t c = 0; c < model->k; c++)
        for (int64_t j = 0; j < model->d; j++) {
            char text[KM_NUMBER_CHARS];
            fputs(km_format_double(text, km_saved_centre(model, c, j)), out);
            fputc(j + 1 < model->d ? ',' : '\n', out);
        }
}

void km_write_model(const km_saved_model *model, FILE *out) {
    fprintf(out, MAGIC "%d\n# clusters: %" PRId64 "\n# type: %s\n# metric: %s\n",
            model->reach.known || model->pieces.weights ? NEWEST_VERSION : PLAIN_VERSION, model->k,
            model->type == KM_FLOAT32 ? "float32" : "float64",
            model->metric == KM_METRIC_COSINE ? "cosine" : "euclidean");
    if (!model->named || !model->names)
        fprintf(out, "# unnamed columns: %" PRId64 "\n", model->width ? model->width : model->d);
    fprintf(out, "# scaling: %s\n", model->scales ? "standardized" : "none");
    if (model->scales) {
        write_list(out, "mean", model->means, model->d);
        write_list(out, "scale", model->scales, model->d);
        for (int64_t c = 0; c < model->k; c++)
            write_list(out, "standardized", model->centroids + c * model->d, model->d);
    }
    if (model->reach.known)
        write_list(out, "distances", (double[]){model->reach.median, model->reach.high}, 2);
    if (model->pieces.weights)
        write_pieces(&model->pieces, model->k, out);
    write_table(model, out);
    fputs("# end\n", out);
}

bool km_save_model(const km_saved_model *model, const char *path, km_io_error *error) {
    km_output output;
    if (!km_output_open(&output, path, error))
        return false;
    km_write_model(model, output.stream);
    return km_output_commit(&output, error);
}

/* ---- Reading ------------------------------------------------------------------------------ */

typedef struct parser {
    const char *name;
    km_cursor cursor;      /* the next line */
    const char *end;       /* of the file */
    const char *at, *stop; /* what is left of the line last taken */
    int64_t line;          /* of that, or of the line that could not be taken */
    int64_t version;
    km_io_error *error;
} parser;

static parser parser_for(const char *name, const char *bytes, size_t size, km_io_error *error) {
    size_t mark = km_file_mark(&(km_file){.bytes = bytes, .size = size});
    return (parser){.name = name, .cursor = {bytes + mark, 1}, .end = bytes + size, .error = error};
}

static bool is_padding(char c) {
    return c == ' ' || c == ',' || c == '\r' || c == '\n';
}

/* Takes the next line that holds anything, if it starts so. */
static bool take(parser *in, const char *start) {
    size_t length = strlen(start);
    for (; in->cursor.at < in->end && is_padding(*in->cursor.at); in->cursor.at++)
        in->cursor.line += *in->cursor.at == '\n';
    in->line = in->cursor.line;
    if ((size_t)(in->end - in->cursor.at) < length || memcmp(in->cursor.at, start, length) != 0)
        return false;
    in->at = in->cursor.at + length;
    in->cursor = km_pass_line(in->cursor, in->end);
    for (in->stop = in->cursor.at; in->stop > in->at && is_padding(in->stop[-1]);)
        in->stop--;
    return true;
}

static bool rest_is(const parser *in, const char *text) {
    size_t length = strlen(text);
    return (size_t)(in->stop - in->at) == length && memcmp(in->at, text, length) == 0;
}

static bool rest_as_list(parser *in, double *values, int64_t count) {
    for (int64_t j = 0; j < count; j++) {
        if (j > 0 && (in->at == in->stop || *in->at++ != ','))
            return false;
        while (in->at < in->stop && *in->at == ' ')
            in->at++;
        in->at = km_scan_double(in->at, in->stop, &values[j]);
        if (!in->at || !isfinite(values[j]))
            return false;
    }
    return in->at == in->stop;
}

static bool rest_as_count(parser *in, int64_t most, int64_t *count) {
    double value = 0;
    if (!rest_as_list(in, &value, 1) || value < 1 || value > (double)most)
        return false;
    *count = (int64_t)value;
    return (double)*count == value;
}

/* Digits alone, since a seed may have more bits than float64. */
static bool rest_as_whole(parser *in, uint64_t most, uint64_t *value) {
    const char *first = in->at;
    for (*value = 0; in->at < in->stop; in->at++) {
        uint64_t digit = (uint64_t)(*in->at - '0');
        if (digit > 9 || *value > (most - digit) / 10)
            return false;
        *value = *value * 10 + digit;
    }
    return in->at > first;
}

static bool expected(const parser *in, const char *what) {
    return KM_IO_FAIL(in->error, "%s, line %" PRId64 ": the model is damaged; expected %s",
                      in->name, in->line, what);
}

static bool out_of_memory(const parser *in) {
    return KM_IO_FAIL_SYSTEM(in->error, ENOMEM, "cannot read %s", in->name);
}

bool km_is_model(const void *bytes, size_t size) {
    parser in = parser_for("", bytes, size, NULL);
    return take(&in, MAGIC);
}

static bool read_settings(parser *in, km_saved_model *model) {
    if (!take(in, MAGIC) || !rest_as_count(in, INT32_MAX, &in->version))
        return KM_IO_FAIL(in->error,
                          "%s is not a keymeans model: it must start with \"" MAGIC "%d\"",
                          in->name, PLAIN_VERSION);
    if (in->version > NEWEST_VERSION)
        return KM_IO_FAIL(in->error,
                          "%s is a model of version %" PRId64 ", and this keymeans reads "
                          "up to version %d",
                          in->name, in->version, NEWEST_VERSION);
    if (!take(in, "# clusters: ") || !rest_as_count(in, KM_MAX_K, &model->k))
        return expected(in, "the number of clusters");
    if (!take(in, "# type: ") || !(rest_is(in, "float32") || rest_is(in, "float64")))
        return expected(in, "the type, float32 or float64");
    model->type = rest_is(in, "float32") ? KM_FLOAT32 : KM_FLOAT64;
    if (!take(in, "# metric: ") || !(rest_is(in, "euclidean") || rest_is(in, "cosine")))
        return expected(in, "the metric, euclidean or cosine");
    model->metric = rest_is(in, "cosine") ? KM_METRIC_COSINE : KM_METRIC_EUCLIDEAN;
    model->named = !take(in, "# unnamed columns: ");
    return model->named || rest_as_count(in, KM_MAX_D, &model->width) ||
           expected(in, "the number of columns");
}

/* Without its last line a file could have lost the last digits of a number. */
static bool is_whole(const parser *in) {
    const char *end = in->end;
    while (end > in->cursor.at && is_padding(end[-1]))
        end--;
    if (end - in->cursor.at >= 5 && memcmp(end - 5, "# end", 5) == 0)
        return true;
    return KM_IO_FAIL(in->error, "%s is truncated: a model ends with the line \"# end\"", in->name);
}

static bool copy_table(const parser *in, const km_table *table, km_saved_model *model) {
    if (table->n != model->k || !table->named)
        return KM_IO_FAIL(in->error, "%s claims %" PRId64 " clusters, and holds %" PRId64, in->name,
                          model->k, table->n);
    size_t bytes = (size_t)(table->n * table->d) * sizeof(double);
    model->centroids = malloc(bytes);
    model->names = calloc((size_t)table->d, sizeof *model->names);
    if (!model->centroids || !model->names)
        return out_of_memory(in);
    memcpy(model->centroids, table->data, bytes);
    model->d = table->d;
    for (int64_t j = 0; j < model->d; j++) {
        /* An apostrophe kept a spreadsheet from running the name. */
        model->names[j] = strdup(table->names[j] + (table->names[j][0] == '\''));
        if (!model->names[j])
            return out_of_memory(in);
    }
    return true;
}

static bool read_scaling(parser *in, const km_table *table, km_saved_model *model) {
    if (!take(in, "# scaling: ") || !(rest_is(in, "none") || rest_is(in, "standardized")))
        return expected(in, "the scaling, none or standardized");
    if (rest_is(in, "none"))
        return true;
    int64_t d = model->d;
    model->means = calloc((size_t)d, sizeof(double));
    model->scales = calloc((size_t)d, sizeof(double));
    if (!model->means || !model->scales)
        return out_of_memory(in);
    if (!take(in, "# mean: ") || !rest_as_list(in, model->means, d))
        return expected(in, "a mean for each column");
    bool valid = take(in, "# scale: ") && rest_as_list(in, model->scales, d);
    for (int64_t j = 0; valid && j < d; j++)
        valid = model->scales[j] > 0;
    if (!valid)
        return expected(in, "a scale above 0 for each column");
    for (int64_t c = 0; c < model->k; c++) {
        valid = take(in, "# standardized: ") && rest_as_list(in, model->centroids + c * d, d);
        for (int64_t j = 0; valid && j < d; j++)
            valid = km_saved_centre(model, c, j) == km_table_at(table, c, j);
        if (!valid)
            return expected(in, "the standardized form of a centroid in the table");
    }
    return true;
}

static bool read_pieces(parser *in, km_saved_model *model) {
    const uint64_t most = UINT64_C(1) << 53;
    km_saved_pieces *pieces = &model->pieces;
    uint64_t steps = 0, rows = 0;
    if (!take(in, "# seed: ") || !rest_as_whole(in, UINT64_MAX, &pieces->seed))
        return expected(in, "the seed");
    if (!take(in, "# steps: ") || !rest_as_whole(in, most, &steps) || steps == 0)
        return expected(in, "the number of steps");
    if (!take(in, "# rows: ") || !rest_as_whole(in, most, &rows))
        return expected(in, "the number of rows");
    pieces->steps = (int64_t)steps;
    pieces->rows = (int64_t)rows;
    if (!take(in, "# starved: ") || !rest_as_list(in, &pieces->starved, 1) || pieces->starved < 0 ||
        pieces->starved > 1)
        return expected(in, "the share of a starved cluster, from 0 to 1");
    pieces->weights = calloc((size_t)model->k, sizeof(double));
    if (!pieces->weights)
        return out_of_memory(in);
    for (double *weight = pieces->weights; weight < pieces->weights + model->k; weight++)
        if (!take(in, "# weight: ") || !rest_as_list(in, weight, 1) || *weight < 0)
            return expected(in, "a weight of at least 0 for each cluster");
    return true;
}

static bool read_additions(parser *in, km_saved_model *model) {
    if (!take(in, "# distances: "))
        return read_pieces(in, model);
    double reach[2] = {0, 0};
    if (!rest_as_list(in, reach, 2) || reach[0] < 0 || reach[1] < reach[0])
        return expected(in, "two rising distances");
    model->reach = (km_saved_reach){true, reach[0], reach[1]};
    parser ahead = *in;
    return !take(&ahead, "#") || read_pieces(in, model);
}

static bool check_values(const parser *in, km_saved_model *model) {
    for (int64_t i = 0; i < model->k * model->d; i++) {
        if (model->type == KM_FLOAT32)
            model->centroids[i] = (float)model->centroids[i];
        if (!(fabs(model->centroids[i]) <= KM_MAX_VALUE))
            return KM_IO_FAIL(in->error, "%s: centroid %" PRId64 " is too large", in->name,
                              i / model->d);
    }
    return true;
}

bool km_parse_model(km_saved_model *model, const char *name, const void *bytes, size_t size,
                    km_io_error *error) {
    static const km_table_options as_written = {.format = KM_FORMAT_TEXT,
                                                .delimiter = ',',
                                                .decimal = '.',
                                                .header = KM_HEADER_YES,
                                                .comments = true,
                                                .every_column = true,
                                                .flags_absent = true};
    *model = (km_saved_model){0};
    parser in = parser_for(name, bytes, size, error);
    km_table table = {0};
    bool done = read_settings(&in, model) && is_whole(&in) &&
                km_table_parse(&table, name, bytes, size, &as_written, error) &&
                copy_table(&in, &table, model) && read_scaling(&in, &table, model) &&
                (in.version == PLAIN_VERSION || read_additions(&in, model)) &&
                (!take(&in, "#") || expected(&in, "the columns' names")) &&
                check_values(&in, model);
    km_table_free(&table);
    if (!done)
        km_free_model(model);
    return done;
}

bool km_open_model(km_saved_model *model, const char *path, km_io_error *error) {
    *model = (km_saved_model){0};
    km_file file;
    if (!km_file_open(&file, path, error))
        return false;
    bool done = km_parse_model(model, km_file_name(path), file.bytes, file.size, error);
    km_file_close(&file);
    return done;
}

void km_free_model(km_saved_model *model) {
    for (int64_t j = 0; model->names && j < model->d; j++)
        free(model->names[j]);
    free(model->names);
    free(model->centroids);
    free(model->means);
    free(model->scales);
    free(model->pieces.weights);
    *model = (km_saved_model){0};
}
