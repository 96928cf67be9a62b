#include "io/array.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "io/columns.h"
#include "io/sparse_table.h"

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "arrays are mapped as little-endian");

enum { ROWS_BETWEEN_REPORTS = 1 << 16 };

km_type km_array_type(const km_array *array) {
    if (array->kind == 'f' && array->size <= 4)
        return array->size == 2 ? KM_FLOAT16 : KM_FLOAT32;
    if (array->kind != 'b' && array->size == 1)
        return array->kind == 'i' ? KM_INT8 : KM_UINT8;
    return KM_FLOAT64;
}

/* Whether the elements are of that type, their byte order aside. */
static bool holds(const km_array *array, km_type type) {
    return !array->sparse && type == km_array_type(array) &&
           (type != KM_FLOAT64 || array->kind == 'f');
}

static uint64_t load_bits(const km_array *array, const char *at) {
    uint64_t bits = 0;
    switch (array->size) { /* fixed sizes compile to plain loads */
    case 1:
        memcpy(&bits, at, 1);
        break;
    case 2:
        memcpy(&bits, at, 2);
        break;
    case 4:
        memcpy(&bits, at, 4);
        break;
    default:
        memcpy(&bits, at, 8);
    }
    return array->big_endian ? __builtin_bswap64(bits) >> (64 - 8 * array->size) : bits;
}

double km_array_at(const km_array *array, int64_t row, int64_t column) {
    if (array->sparse)
        return km_csr_at(array->sparse, row, column);
    union {
        uint64_t bits;
        double as_double;
        float as_float;
    } value = {
        load_bits(array, array->bytes + row * array->row_step + column * array->column_step)};
    int spare_bits = 64 - 8 * array->size;
    if (array->kind == 'i')
        return (double)((int64_t)(value.bits << spare_bits) >> spare_bits);
    if (array->kind != 'f')
        return (double)value.bits;
    if (array->size == 2)
        return km_widen_float16(value.bits);
    return array->size == 4 ? value.as_float : value.as_double;
}

/* Points the table at the file itself, if the library can take the rows as they lie. */
static bool map_in_place(km_table *table, const km_array *array) {
    const int64_t *picks = table->source->picks;
    int64_t size = km_type_bytes(table->type);
    bool usable = holds(array, table->type) && !array->big_endian && array->column_step == size &&
                  (uintptr_t)array->bytes % (uintptr_t)size == 0;
    for (int64_t j = 1; usable && j < table->d; j++)
        usable = picks[j] == picks[0] + j;
    if (!usable)
        return false;
    int64_t first_row = table->n ? table->first_row : 0;
    table->data = array->bytes + first_row * array->row_step + picks[0] * size;
    table->stride = array->row_step / size;
    return true;
}

/* For elements of the table's own type. */
static void copy_row(const km_table *table, const km_array *array, int64_t i) {
    char *out = km_row(table->type, table->source->values, table->d, i);
    const char *row = array->bytes + (table->first_row + i) * array->row_step;
    for (int64_t j = 0; j < table->d; j++, out += array->size) {
        uint64_t bits = load_bits(array, row + table->source->picks[j] * array->column_step);
        memcpy(out, &bits, (size_t)array->size);
    }
}

static bool convert(const km_reader *reader, const km_array *array) {
    km_table *table = reader->table;
    if (!km_allocate_values(reader))
        return false;
    bool same = holds(array, table->type);
    for (int64_t i = 0; i < table->n; i++) {
        if (same)
            copy_row(table, array, i);
        for (int64_t j = 0; j < table->d && !same; j++) {
            double value = km_array_at(array, table->first_row + i, table->source->picks[j]);
            km_store(table->type, table->source->values, i * table->d + j, value);
            char label[KM_LABEL_CHARS];
            if (isinf(km_table_at(table, i, j)) && !isinf(value))
                return KM_REFUSE(reader, ", row %" PRId64 ", %s: %g is too large for float32",
                                 table->first_row + i + 1,
                                 km_column_label(table, table->source->picks[j], label), value);
        }
        if (i % ROWS_BETWEEN_REPORTS == 0)
            km_reader_progress(reader, i, table->n);
    }
    return true;
}

bool km_read_array(const km_reader *reader, const km_array *array) {
    km_table *table = reader->table;
    km_table_source *source = table->source;
    source->array = malloc(sizeof *array);
    if (!source->array)
        return km_out_of_memory(reader);
    *source->array = *array;

    km_type own = km_array_type(array), wanted = reader->options->type;
    table->type = !wanted || wanted == km_centroid_type(own) ? own : wanted;
    table->total_rows = array->rows;
    km_part_rows(reader, &table->first_row, &table->n);
    if (!km_pick_columns(reader) || !km_allocate_weights(reader))
        return false;
    for (int64_t i = 0; table->weights && i < table->n; i++)
        table->weights[i] = km_array_at(array, table->first_row + i, source->weight_pick);

    if (array->sparse && reader->options->keeps_sparse)
        return km_take_sparse_rows(reader, array->sparse);
    if (reader->options->drop_missing && array->kind == 'f') /* only floats can be NaN */
        return convert(reader, array) && km_drop_missing_rows(reader);
    return map_in_place(table, array) || convert(reader, array);
}
