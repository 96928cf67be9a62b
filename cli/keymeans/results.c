#include "cli/keymeans/results.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "cli/keymeans/palette.h"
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

/* The labels of the next rows, from whichever ranks hold them. */
static void gather_labels(const job *work, row_walk *walk, int64_t count, int32_t *labels) {
    for (int64_t i = 0; i < count; i++) {
        int64_t point = next_point(&work->files, walk);
        labels[i] = point >= 0 ? work->labels[point] : -(point == DROPPED);
    }
    ranks_merge(&work->options, labels, (size_t)count * sizeof *labels);
}

static void gather_distances(const job *work, row_walk *walk, int64_t count, double *distances) {
    for (int64_t i = 0; i < count; i++) {
        int64_t point = next_point(&work->files, walk);
        distances[i] = point >= 0 ? sqrt(work->errors[point]) : (point == DROPPED ? NAN : 0);
    }
    ranks_merge(&work->options, distances, (size_t)count * sizeof *distances);
}

/* The same of their m nearest clusters, and then the m distances. */
static void gather_nearest(const job *work, row_walk *walk, int64_t count, double *rows) {
    int64_t m = work->given->nearest;
    memset(rows, 0, (size_t)(count * 2 * m) * sizeof *rows);
    for (int64_t i = 0; i < count; i++) {
        int64_t point = next_point(&work->files, walk);
        for (int64_t j = 0; j < m && point != ELSEWHERE; j++) {
            rows[2 * m * i + j] = point < 0 ? -1 : work->nearest[point * m + j];
            rows[2 * m * i + m + j] = point < 0 ? NAN : sqrt(work->distances[point * m + j]);
        }
    }
    ranks_merge(&work->options, rows, (size_t)(count * 2 * m) * sizeof *rows);
}

static void write_nearest(const job *work, FILE *out, double *piece) {
    int64_t m = work->given->nearest, rows = work->files.rows;
    row_walk walk = {0};
    int64_t piece_rows = km_ceil_div(PIECE_ROWS, m);
    km_writer writer = km_writer_for(out, work->given->labels, KM_FLOAT64, rows, 2 * m);
    if (out)
        km_writer_begin(&writer);
    for (int64_t j = 0; out && j < 2 * m; j++)
        km_write_numbered_name(&writer, j, j < m ? "cluster_" : "distance_", j % m + 1);
    for (int64_t first = 0; first < rows; first += piece_rows) {
        int64_t count = KM_MIN(rows - first, piece_rows);
        gather_nearest(work, &walk, count, piece);
        for (int64_t i = 0; out && i < count; i++)
            km_writer_row(&writer, piece + 2 * m * i);
    }
}

static km_labelled *begin_table(const job *work, FILE *out) {
    const shards *files = &work->files;
    const char *path = work->given->output;
    bool measured = work->given->distances;
    return files->count > 1
               ? km_labelled_begin_joined(files->tables, files->count, out, path, measured)
               : km_labelled_begin(work->table, out, path, work->in_place, measured);
}

/* Memory for writing, taken before any output is opened. */
typedef struct scratch {
    void *piece;
    double *distances; /* of a piece, with --distances */
    int32_t *canvas;   /* every pixel's label, on the first rank when --output is a picture */
} scratch;

/* Piece by piece, so that no rank holds all the labels. Only the first rank has streams. */
static bool write_rows(const job *work, FILE *labels_out, FILE *table_out, const scratch *room) {
    const settings *given = work->given;
    int64_t rows = work->files.rows;
    int32_t *piece = room->piece;
    row_walk walk = {0}, distance_walk = {0};
    km_labelled *labelled = table_out && !room->canvas ? begin_table(work, table_out) : NULL;
    bool done = !table_out || room->canvas || labelled;
    if (labels_out)
        begin_labels(labels_out, given->labels, rows);
    for (int64_t first = 0; first < rows; first += PIECE_ROWS) {
        int64_t count = rows - first < PIECE_ROWS ? rows - first : PIECE_ROWS;
        gather_labels(work, &walk, count, piece);
        if (room->distances)
            gather_distances(work, &distance_walk, count, room->distances);
        if (room->canvas)
            memcpy(room->canvas + first, piece, (size_t)count * sizeof *piece);
        if (labels_out)
            write_labels(labels_out, given->labels, piece, count);
        done = done && (!labelled || km_labelled_rows(labelled, piece, room->distances, count));
        if (!writes_standard_output(given))
            progress_show("writing", first, rows);
    }
    km_labelled_free(labelled);
    if (room->canvas)
        return write_painting(work, room->canvas, table_out);
    return done || KM_IO_FAIL(work->error, "cannot write %s: out of memory, or %s has changed",
                              given->output, shards_name(&work->files));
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

static bool write_files(job *work, const findings *found, const scratch *room) {
    const settings *given = work->given;
    const km_input *source = work->files.count == 1 ? work->files.inputs : NULL;
    km_packer files[OUTPUT_COUNT] = {0};
    bool done = true;
    for (int i = 0; i < OUTPUT_COUNT && done && job_speaks(work); i++)
        done =
            !output_path(given, i) || km_packer_open(&files[i], output_path(given, i),
                                                     i == TABLE_FILE ? source : NULL, work->error);
    done = ranks_agree(&work->options, done, work->error);

    FILE *labels = files[LABELS_FILE].stream;
    if (done && given->nearest)
        write_nearest(work, labels, room->piece);
    if (done && ((given->labels && !given->nearest) || given->output))
        done = write_rows(work, given->nearest ? NULL : labels, files[TABLE_FILE].stream, room);
    if (done && files[MODEL_FILE].stream)
        km_write_model(&work->model, files[MODEL_FILE].stream);
    if (done && files[PLOT_FILE].stream)
        draw_picture(found->plot, files[PLOT_FILE].stream);
    if (done && files[REPORT_FILE].stream)
        write_report(work, found, files[REPORT_FILE].stream);

    /* The other ranks must not take the first one's new file for a changed input. */
    if (job_speaks(work))
        done = finish_files(files, OUTPUT_COUNT, done, work->error);
    return ranks_agree(&work->options, done, work->error);
}

/* In place of the summary, which would have said it. */
static void note_choice(const job *work, const k_choice *chosen) {
    if (chosen->tried && (!prints_summary(work->given) || work->given->brief))
        job_note(work, "%s", chosen->words);
}

/* The report is made to be passed on, and these columns may name people. */
static void note_quoted(const job *work, const column_set *set) {
    char names[600] = "";
    int listed = 0;
    for (size_t used = 0; listed < set->spare_count && used + 60 < sizeof names; listed++)
        used += (size_t)snprintf(names + used, sizeof names - used, "%s\"%.50s\"",
                                 listed ? ", " : "", set->spares[listed].name);
    if (listed > 0)
        job_note(work, "the report may also quote %s%s; --exclude keeps a column out of it", names,
                 listed < set->spare_count ? " and more" : "");
}

bool write_results(job *work, findings *found) {
    const settings *given = work->given;
    if (!complete_findings(work, found))
        return false;
    progress_clear();
    scratch room = {allocate(2 * (PIECE_ROWS + given->nearest), sizeof(double)),
                    given->distances ? allocate(PIECE_ROWS, sizeof(double)) : NULL,
                    job_speaks(work) && painting_format(work)
                        ? allocate(work->files.rows, sizeof(int32_t))
                        : NULL};
    bool done = write_files(work, found, &room);
    free(room.piece);
    free(room.distances);
    free(room.canvas);
    progress_clear();
    if (done)
        note_choice(work, &found->chosen);
    if (done && found->reported)
        note_quoted(work, &found->reported->set);
    if (done && job_speaks(work) && given->json)
        print_json(work, found, stdout);
    else if (done && job_speaks(work) && prints_summary(given))
        print_summary(work, found, stdout);
    return done;
}
