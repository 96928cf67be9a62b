#include "io/array.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "io/columns.h"

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "arrays are mapped as little-endian");

enum { ROWS_BETWEEN_REPORTS = 1 << 16 };

static double widen_half(uint64_t bits) {
    int exponent = (int)(bits >> 10 & 31);
    double fraction = (double)(bits & 1023);
    double magnitude = fraction * 0x1p-24;
    if (exponent == 31)
        magnitude = fraction != 0 ? NAN : INFINITY;
    else if (exponent > 0)
        magnitude = (1024 + fraction) * 0x1p-25 * (double)(1 << exponent);
    return bits >> 15 ? -magnitude : magnitude;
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
        return widen_half(value.bits);
    return array->size == 4 ? value.as_float : value.as_double;
}

/* Points the table at the file itself, if the library can take the rows as they lie. */
static bool map_in_place(km_table *table, const km_array *array) {
    const int64_t *picks = table->source->picks;
    int64_t size = (int64_t)km_element_size(table->type);
    bool usable = array->kind == 'f' && array->size == size && !array->big_endian &&
                  array->column_step == size && (uintptr_t)array->bytes % (uintptr_t)size == 0;
    for (int64_t j = 1; usable && j < table->d; j++)
        usable = picks[j] == picks[0] + j;
    if (!usable)
        return false;
    int64_t first_row = table->n ? table->first_row : 0;
    table->data = array->bytes + first_row * array->row_step + picks[0] * size;
    table->stride = array->row_step / size;
    return true;
}

static bool convert(const km_reader *reader, const km_array *array) {
    km_table *table = reader->table;
    if (!km_allocate_values(reader))
        return false;
    for (int64_t i = 0; i < table->n; i++) {
        for (int64_t j = 0; j < table->d; j++) {
            double value = km_array_at(array, table->first_row + i, table->source->picks[j]);
            km_set_element(table->type, table->source->values, i * table->d + j, value);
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

    table->type = reader->options->type ? reader->options->type : km_array_type(array);
    table->total_rows = array->rows;
    km_part_rows(reader, &table->first_row, &table->n);
    if (!km_pick_columns(reader) || !km_allocate_weights(reader))
        return false;
    for (int64_t i = 0; table->weights && i < table->n; i++)
        table->weights[i] = km_array_at(array, table->first_row + i, source->weight_pick);

    if (reader->options->drop_missing)
        return convert(reader, array) && km_drop_missing_rows(reader);
    return map_in_place(table, array) || convert(reader, array);
}
