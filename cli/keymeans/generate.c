#include <math.h>
#include <stdlib.h>

#include "cli/keymeans/progress.h"
#include "cli/keymeans/results.h"
#include "cli/keymeans/sample.h"
#include "io/args.h"
#include "io/writer.h"

enum { DEFAULT_BLOBS = 5, HALF_SIDE = 10, ROWS_BETWEEN_REPORTS = 1024 };

typedef struct blobs {
    int64_t k, d;
    double *centres; /* [k][d] */
    double *row;     /* [d + 1], as normal numbers come in pairs */
    random_state random;
} blobs;

/* Marsaglia's polar method. */
static void draw_normal_pair(random_state *random, double pair[2]) {
    double square = 0;
    while (square == 0 || square >= 1) {
        pair[0] = 2 * erand48(random->words) - 1;
        pair[1] = 2 * erand48(random->words) - 1;
        square = pair[0] * pair[0] + pair[1] * pair[1];
    }
    double factor = sqrt(-2 * log(square) / square);
    pair[0] *= factor;
    pair[1] *= factor;
}

static int32_t draw_row(blobs *source, double spread) {
    int32_t label = (int32_t)(erand48(source->random.words) * (double)source->k);
    for (int64_t j = 0; j < source->d; j += 2)
        draw_normal_pair(&source->random, source->row + j);
    for (int64_t j = 0; j < source->d; j++)
        source->row[j] = source->centres[label * source->d + j] + spread * source->row[j];
    return label;
}

static bool choose_writer(const settings *given, km_writer *writer, km_io_error *error) {
    static const char *const names[] = {"csv", "tsv", "lab", "npy", "fvecs", NULL};
    static const km_format formats[] = {KM_FORMAT_TEXT, KM_FORMAT_TEXT, KM_FORMAT_LAB,
                                        KM_FORMAT_NPY, KM_FORMAT_FVECS};
    km_type type = given->reading.type ? given->reading.type : KM_FLOAT64;
    *writer = km_writer_for(NULL, given->output, type, given->n, given->d);
    int choice = 0;
    if (!given->format)
        return km_format_holds(writer->format, given->n, given->d, given->output, error);
    if (!km_arg_choice("--format", given->format, names, &choice, error))
        return false;
    km_ending ending = km_ending_of(given->output);
    km_format kind = formats[choice] == KM_FORMAT_LAB ? KM_FORMAT_TEXT : formats[choice];
    if ((ending.format && ending.format != kind) ||
        (ending.delimiter && ending.delimiter != ",\t "[choice]))
        return KM_IO_FAIL(error, "--format %s and the name %s disagree", given->format,
                          given->output);
    writer->format = formats[choice];
    writer->delimiter = choice == 1 ? '\t' : ',';
    return true;
}

static void write_blobs(const settings *given, blobs *source, km_writer *writer, FILE *labels) {
    km_writer_begin(writer);
    km_write_numbered_names(writer);
    if (labels)
        begin_labels(labels, given->labels, given->n);
    for (int64_t i = 0; i < given->n && !ferror(writer->out); i++) {
        int32_t label = draw_row(source, given->spread);
        km_writer_row(writer, source->row);
        if (labels)
            write_labels(labels, given->labels, &label, 1);
        if (i % ROWS_BETWEEN_REPORTS == 0 && !writes_standard_output(given))
            progress_show("generating", i, given->n);
    }
}

bool run_generate(const settings *given, km_io_error *error) {
    km_writer writer;
    if (!choose_writer(given, &writer, error) || !km_can_pack(given->output, error) ||
        (given->labels && !km_can_pack(given->labels, error)))
        return false;
    blobs source = {.k = given->k ? given->k : DEFAULT_BLOBS,
                    .d = given->d,
                    .random = random_from(given->library.seed)};
    source.centres = allocate(source.k * source.d, sizeof *source.centres);
    source.row = allocate(source.d + 1, sizeof *source.row);
    for (int64_t i = 0; i < source.k * source.d; i++)
        source.centres[i] = HALF_SIDE * (2 * erand48(source.random.words) - 1);

    km_packer files[2] = {0}, *points = files, *labels = files + 1;
    bool done = km_packer_open(points, given->output, NULL, error) &&
                (!given->labels || km_packer_open(labels, given->labels, NULL, error));
    if (done) {
        writer.out = points->stream;
        write_blobs(given, &source, &writer, labels->stream);
    }
    done = finish_files(files, 2, done, error);
    free(source.centres);
    free(source.row);
    return done;
}
