#include "cli/keymeans/results.h"

#include <inttypes.h>
#include <stdlib.h>

#include "cli/keymeans/plot.h"
#include "cli/keymeans/progress.h"
#include "cli/keymeans/ranks.h"
#include "io/labelled.h"
#include "io/watch.h"
#include "io/writer.h"

enum { PIECE_ROWS = 1 << 16 };

void begin_labels(FILE *out, const char *path, int64_t n) {
    if (km_ending_of(path).format == KM_FORMAT_NPY)
        km_write_npy_header(out, "<i4", n, 0);
}

void write_labels(FILE *out, const char *path, const int32_t *labels, int64_t count) {
    if (km_ending_of(path).format == KM_FORMAT_NPY)
        fwrite(labels, sizeof *labels, (size_t)count, out);
    else
        for (int64_t i = 0; i < count; i++)
            fprintf(out, "%" PRId32 "\n", labels[i]);
}

/* The labels of the file's rows from `first` on, from whichever ranks hold them. `dropped` counts
 * this rank's dropped rows before them. */
static void gather_labels(const job *work, int64_t first, int64_t count, int64_t *dropped,
                          int32_t *labels) {
    const km_table *table = &work->table;
    for (int64_t i = 0; i < count; i++) {
        int64_t row = first + i - table->first_row;
        labels[i] = 0;
        if (row < 0 || row >= table->n + table->dropped_count)
            continue;
        bool is_dropped = *dropped < table->dropped_count && table->dropped[*dropped] == row;
        labels[i] = is_dropped ? -1 : work->labels[row - *dropped];
        *dropped += is_dropped;
    }
    ranks_merge(&work->options, labels, (size_t)count * sizeof *labels);
}

/* Piece by piece, so that no rank holds all the labels. Only the first rank has streams. */
static bool write_rows(const job *work, FILE *labels_out, FILE *table_out, int32_t *piece) {
    const settings *given = work->given;
    int64_t rows = work->table.total_rows, dropped = 0;
    km_labelled *labelled =
        table_out ? km_labelled_begin(&work->table, table_out, given->output, work->in_place)
                  : NULL;
    bool done = !table_out || labelled;
    if (labels_out)
        begin_labels(labels_out, given->labels, rows);
    for (int64_t first = 0; first < rows; first += PIECE_ROWS) {
        int64_t count = rows - first < PIECE_ROWS ? rows - first : PIECE_ROWS;
        gather_labels(work, first, count, &dropped, piece);
        if (labels_out)
            write_labels(labels_out, given->labels, piece, count);
        done = done && (!labelled || km_labelled_rows(labelled, piece, count));
        if (!writes_standard_output(given))
            progress_show("writing", first, rows);
    }
    km_labelled_free(labelled);
    return done || KM_IO_FAIL(work->error, "cannot write %s: out of memory, or %s has changed",
                              given->output, work->table.path);
}

bool finish_files(km_packer *files, int count, bool done, km_io_error *error) {
    for (int i = 0; i < count && done; i++)
        done = km_packer_close(&files[i], error);
    done = km_inputs_unchanged(error) && done;
    for (int i = 0; i < count; i++) {
        done = done && km_output_commit(&files[i].file, error);
        km_packer_discard(&files[i]);
    }
    return done;
}

static bool write_files(job *work, const picture *plot, int32_t *piece) {
    const settings *given = work->given;
    km_packer files[OUTPUT_COUNT] = {0};
    bool done = true;
    for (int i = 0; i < OUTPUT_COUNT && done && job_speaks(work); i++)
        done = !output_path(given, i) ||
               km_packer_open(&files[i], output_path(given, i),
                              i == TABLE_FILE ? &work->input : NULL, work->error);
    done = ranks_agree(&work->options, done, work->error);

    if (done && (given->labels || given->output))
        done = write_rows(work, files[LABELS_FILE].stream, files[TABLE_FILE].stream, piece);
    if (done && files[MODEL_FILE].stream)
        km_model_write(&work->model, files[MODEL_FILE].stream);
    if (done && files[PLOT_FILE].stream)
        draw_picture(plot, files[PLOT_FILE].stream);

    /* The other ranks must not take the first one's new file for a changed input. */
    if (job_speaks(work))
        done = finish_files(files, OUTPUT_COUNT, done, work->error);
    return ranks_agree(&work->options, done, work->error);
}

bool write_results(job *work) {
    progress_clear();
    picture *plot = work->given->plot ? make_picture(work) : NULL;
    int32_t *piece = allocate(PIECE_ROWS, sizeof *piece);
    bool done = write_files(work, plot, piece);
    free(piece);
    free_picture(plot);
    progress_clear();
    if (done && job_speaks(work) && work->given->json)
        print_json(work, stdout);
    else if (done && job_speaks(work) && !writes_standard_output(work->given))
        print_summary(work, stdout);
    return done;
}
