#include "io/labelled.h"

#include <math.h>
#include <stdlib.h>
#include <strings.h>

#include "io/array.h"
#include "io/escape.h"
#include "io/number.h"
#include "io/text/rewrite.h"
#include "io/writer.h"

enum { MANY_CELLS = 1 << 28, CELLS_A_VALUE = 100 };

struct km_labelled {
    const km_table *table; /* the one being written */
    int count;             /* of tables in all */
    int added;             /* columns */
    int64_t rows;          /* of it, so far */
    km_rewriter rewriter;  /* for text */
    km_writer writer;      /* for an array */
    double *values;        /* one of its rows, and the added cells */
};

/* What replacing the table's file by one of that format would lose, or NULL. */
static const char *loss_in_place(const km_table *table, km_format format) {
    const km_array *array = table->source->array;
    const km_file *file = &table->source->file;
    switch (table->format) {
    case KM_FORMAT_XLSX:
        return "a workbook's formulas and charts";
    case KM_FORMAT_LAB:
    case KM_FORMAT_TEXT:
        return format > KM_FORMAT_TEXT ? "its format" : NULL;
    case KM_FORMAT_NPY:
        if (array->kind != 'f' || array->size < 4 || array->big_endian)
            return "the array's element type";
        if (array->bytes + array->rows * array->columns * array->size != file->bytes + file->size)
            return "what follows the array";
        break;
    default:
        break;
    }
    return format == table->format ? NULL : "its format";
}

/* Rows are written through float64. */
static bool holds_long_integers(const km_array *array) {
    for (int64_t i = 0; array->kind != 'f' && array->size == 8 && i < array->rows; i++)
        for (int64_t j = 0; j < array->columns; j++)
            if (fabs(km_array_at(array, i, j)) >= 0x1p53)
                return true;
    return false;
}

/* A few megabytes of wide sparse rows would fill a disk. */
static bool is_mostly_air(const km_array *array) {
    int64_t cells = array->rows * array->columns;
    return array->sparse && cells > MANY_CELLS &&
           cells > CELLS_A_VALUE * km_csr_count(array->sparse, 0, array->rows);
}

bool km_labelled_check(const km_table *table, const char *path, bool in_place, km_io_error *error) {
    const km_table_source *source = table->source;
    km_format format = km_ending_of(path).format;
    const char *loss = in_place ? loss_in_place(table, format) : NULL;
    if (loss)
        return KM_IO_FAIL(error, "cannot write %s over itself without losing %s; name another file",
                          path, loss);
    if (source->array && is_mostly_air(source->array))
        return KM_IO_FAIL(error,
                          "cannot write %s: it would have %" PRId64 " rows of %" PRId64
                          " cells, nearly all 0; see --labels",
                          path, table->total_rows, table->width);
    if (source->array)
        return !holds_long_integers(source->array) ||
               KM_IO_FAIL(error,
                          "cannot write %s: integers from 2^53 on would be rounded; see --labels",
                          path);
    if (format == KM_FORMAT_NPY || format == KM_FORMAT_FVECS)
        return KM_IO_FAIL(error, "cannot write %s: an array cannot keep a text table's cells",
                          path);
    if (km_is_converted(format) && format != table->format &&
        !km_is_utf8(source->file.bytes, source->file.size))
        return KM_IO_FAIL(error, "cannot write %s: %s is not UTF-8; give --encoding", path,
                          table->path);
    return km_format_holds(format, table->total_rows, table->width + 1, path, error);
}

static int64_t rows_of(const km_table *tables, int count) {
    int64_t rows = 0;
    for (int i = 0; i < count; i++)
        rows += tables[i].total_rows;
    return rows;
}

/* Whether the other's rows can follow the first one's as they are. */
static bool is_spelt_alike(const km_table_source *first, const km_table_source *other) {
    if (first->array || other->array)
        return first->array && other->array &&
               km_array_type(first->array) == km_array_type(other->array);
    return first->text->dialect.delimiter == other->text->dialect.delimiter &&
           first->text->decimal == other->text->decimal && first->text->lead == other->text->lead;
}

bool km_labelled_check_joined(const km_table *tables, int count, const char *path,
                              km_io_error *error) {
    for (const km_table *table = tables; table < tables + count; table++) {
        if (!km_labelled_check(table, path, false, error))
            return false;
        if (!is_spelt_alike(tables->source, table->source))
            return KM_IO_FAIL(error, "cannot write %s: %s is not in the form of %s; see --labels",
                              path, table->path, tables->path);
    }
    return km_format_holds(km_ending_of(path).format, rows_of(tables, count), tables->width + 1,
                           path, error);
}

static km_rewriting choose_rewriting(const km_labelled *labelled, km_ending ending, bool in_place) {
    const km_table *table = labelled->table;
    char own = table->source->text->dialect.delimiter;
    if (km_is_converted(ending.format))
        return ending.format == table->format && labelled->count == 1 ? KM_NEW_CELLS
                                                                      : KM_TYPED_ROWS;
    if (in_place)
        return KM_KEEP_FILE;
    /* Much of the world's .csv has semicolons. */
    bool suits = ending.delimiter == ',' ? !km_is_blank(own) : ending.delimiter == own;
    return suits || !ending.delimiter ? KM_KEEP_ROWS : KM_KEEP_CELLS;
}

static bool has_column(const km_table *table, const char *name) {
    for (int64_t j = 0; j < table->width; j++)
        if (strcasecmp(table->source->columns[j].name, name) == 0)
            return true;
    return false;
}

static const char *new_name(const km_table *table, const char *stem, char name[KM_NUMBER_CHARS]) {
    snprintf(name, KM_NUMBER_CHARS, "%s", stem);
    for (int serial = 2; has_column(table, name); serial++)
        snprintf(name, KM_NUMBER_CHARS, "%s_%d", stem, serial);
    return name;
}

static bool begin_text(km_labelled *labelled, FILE *out, const char *path, bool in_place) {
    const km_table *table = labelled->table;
    km_ending ending = km_ending_of(path);
    labelled->rewriter = (km_rewriter){.table = table,
                                       .out = out,
                                       .how = choose_rewriting(labelled, ending, in_place),
                                       .delimiter = ending.delimiter,
                                       .measured = labelled->added > 1,
                                       .more_rows = rows_of(table + 1, labelled->count - 1)};
    char texts[2][KM_NUMBER_CHARS];
    const char *names[] = {new_name(table, "cluster", texts[0]),
                           new_name(table, "distance", texts[1])};
    return km_rewrite_header(&labelled->rewriter, names);
}

static bool begin_array(km_labelled *labelled, FILE *out, const char *path) {
    const km_table *table = labelled->table;
    labelled->writer =
        km_writer_for(out, path, km_centroid_type(km_array_type(table->source->array)),
                      rows_of(table, labelled->count), table->width + labelled->added);
    const char **names = calloc((size_t)table->width + 2, sizeof *names);
    labelled->values = calloc((size_t)table->width + 2, sizeof *labelled->values);
    bool done = names && labelled->values;
    if (done) {
        for (int64_t j = 0; j < table->width; j++)
            names[j] = table->source->columns[j].name;
        names[table->width] = "cluster";
        names[table->width + 1] = "distance";
        labelled->writer.names = names;
        km_writer_begin(&labelled->writer);
        labelled->writer.names = NULL;
    }
    free(names);
    return done;
}

static km_labelled *begin(const km_table *table, int count, FILE *out, const char *path,
                          bool in_place, bool measured) {
    km_labelled *labelled = calloc(1, sizeof *labelled);
    if (!labelled)
        return NULL;
    labelled->table = table;
    labelled->count = count;
    labelled->added = 1 + measured;
    if (table->source->array ? begin_array(labelled, out, path)
                             : begin_text(labelled, out, path, in_place))
        return labelled;
    km_labelled_free(labelled);
    return NULL;
}

km_labelled *km_labelled_begin(const km_table *table, FILE *out, const char *path, bool in_place,
                               bool measured) {
    return begin(table, 1, out, path, in_place, measured);
}

km_labelled *km_labelled_begin_joined(const km_table *tables, int count, FILE *out,
                                      const char *path, bool measured) {
    return begin(tables, count, out, path, false, measured);
}

bool km_labelled_rows(km_labelled *labelled, const int32_t *labels, const double *distances,
                      int64_t count) {
    const km_array *array = labelled->table->source->array;
    for (int64_t i = 0; i < count; i++, labelled->rows++) {
        for (; labelled->rows == labelled->table->total_rows; labelled->rows = 0) {
            array = (++labelled->table)->source->array;
            if (!array)
                km_rewrite_next_table(&labelled->rewriter, labelled->table);
        }
        double distance = distances ? distances[i] : NAN;
        if (array) {
            for (int64_t j = 0; j < array->columns; j++)
                labelled->values[j] = km_array_at(array, labelled->rows, j);
            labelled->values[array->columns] = labels[i];
            labelled->values[array->columns + 1] = distance;
            km_writer_row(&labelled->writer, labelled->values);
        } else if (!km_rewrite_row(&labelled->rewriter, labels[i], distance)) {
            return false;
        }
    }
    if (!array && labelled->rows == labelled->table->total_rows)
        km_rewrite_end(&labelled->rewriter);
    return true;
}

void km_labelled_free(km_labelled *labelled) {
    if (!labelled)
        return;
    km_scanner_free(&labelled->rewriter.row);
    free(labelled->values);
    free(labelled);
}
