/* .fvecs, .ivecs and .bvecs: each row is its length as an int32, then that many values, which are
 * float32, int32 or uint8. Nothing in the file says which. */
#include "io/vecs.h"

#include <math.h>
#include <string.h>

#include "io/array.h"
#include "io/foreign.h"

enum { SAMPLE_ROWS = 64, SAMPLE_VALUES = 1 << 16 };

static int32_t length_at(const char *bytes) {
    int32_t length = 0;
    memcpy(&length, bytes, sizeof length);
    return length;
}

/* The first vector's length, or 0 when it is not plausible. */
static int64_t first_length(const km_file *file) {
    int64_t width = file->size >= 4 ? length_at(file->bytes) : 0;
    return width > 0 && width <= KM_MAX_D ? width : 0;
}

/* Whether the file's size and its first lengths suit values of that many bytes. */
static bool has_layout(const km_file *file, size_t value_bytes) {
    int64_t width = first_length(file);
    size_t step = 4 + (size_t)width * value_bytes;
    bool fits = width > 0 && file->size % step == 0;
    for (size_t row = 0; fits && row < SAMPLE_ROWS && row * step < file->size; row++)
        fits = length_at(file->bytes + row * step) == width;
    return fits;
}

bool km_looks_like_vecs(const km_file *file) {
    return has_layout(file, 4) || has_layout(file, 1);
}

/* Read as floats, integers of under 30 bits are tiny, or NaN when they are negative. */
static bool holds_integers(const km_file *file) {
    int64_t step = first_length(file) + 1, tiny = 0, usual = 0;
    for (int64_t i = 0; i < (int64_t)file->size / 4 && i < SAMPLE_VALUES; i++) {
        float value = 0;
        memcpy(&value, file->bytes + 4 * i, sizeof value);
        tiny += i % step && value != 0 && fabsf(value) < 1e-19F;
        usual += i % step && fabsf(value) >= 1e-19F;
    }
    return tiny > usual;
}

static bool check_floats(const km_reader *reader) {
    const km_file *file = &reader->table->source->file;
    if (has_layout(file, 1))
        return KM_REFUSE(reader, " has the layout of .bvecs, not of .fvecs%s",
                         km_hint(reader, "; give --format bvecs"));
    return !holds_integers(file) ||
           KM_REFUSE(reader, " seems to hold integers, as .ivecs does, and not floats%s",
                     km_hint(reader, "; give --format ivecs or --format fvecs"));
}

bool km_read_vecs(const km_reader *reader) {
    km_table *table = reader->table;
    const km_file *file = &table->source->file;
    km_array array = {.columns = first_length(file), .kind = 'f', .size = 4};
    if (array.columns == 0)
        return km_refuse_foreign(reader) &&
               KM_REFUSE(reader,
                         " is not a file of vectors: it must start with a length from 1 to "
                         "%" PRId64,
                         KM_MAX_D);
    if (table->format != KM_FORMAT_FVECS) {
        array.kind = table->format == KM_FORMAT_IVECS ? 'i' : 'u';
        array.size = table->format == KM_FORMAT_IVECS ? 4 : 1;
    } else if (!reader->options->format && !check_floats(reader)) {
        return false;
    }
    array.bytes = file->bytes + 4;
    array.column_step = array.size;
    array.row_step = 4 + array.columns * array.size;
    table->total_rows = array.rows = (int64_t)file->size / array.row_step;

    int64_t first = 0, count = 0;
    km_part_rows(reader, &first, &count);
    for (int64_t row = first; row < first + count; row++) {
        int32_t length = length_at(file->bytes + row * array.row_step);
        if (length != array.columns)
            return KM_REFUSE(reader,
                             ", row %" PRId64 ": a vector of length %" PRId32
                             ", where the first has %" PRId64,
                             row + 1, length, array.columns);
    }
    if ((int64_t)file->size % array.row_step != 0)
        return KM_REFUSE(reader,
                         " is truncated: it ends inside row %" PRId64
                         ", or its vectors differ in length",
                         table->total_rows + 1);
    return km_make_columns(reader, array.columns) && km_read_array(reader, &array);
}
