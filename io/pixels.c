#include "io/pixels.h"

#include <stdlib.h>
#include <string.h>

#include "io/array.h"

enum { ALPHA = 3, PIXEL_BYTES };

static bool drop_transparent(const km_reader *reader, const char *pixels) {
    km_table *table = reader->table;
    int64_t count = 0, kept = 0;
    for (int64_t i = 0; i < table->n; i++)
        count += pixels[i * PIXEL_BYTES + ALPHA] == 0;
    if (count == 0)
        return true;
    int64_t size = km_type_bytes(table->type), row_bytes = table->d * size;
    char *values = malloc((size_t)((table->n - count) * row_bytes + 1));
    table->dropped = malloc((size_t)count * sizeof *table->dropped);
    if (!values || !table->dropped) {
        free(values);
        return km_out_of_memory(reader);
    }
    for (int64_t i = 0; i < table->n; i++) {
        if (pixels[i * PIXEL_BYTES + ALPHA] == 0) {
            table->dropped[table->dropped_count++] = i;
            continue;
        }
        if (table->weights)
            table->weights[kept] = table->weights[i];
        memcpy(values + kept++ * row_bytes, (const char *)table->data + i * table->stride * size,
               (size_t)row_bytes);
    }
    free(table->source->values);
    table->data = table->source->values = values;
    table->stride = table->d;
    table->n = kept;
    return true;
}

bool km_read_pixels(const km_reader *reader) {
    static const char *const names[ALPHA] = {"red", "green", "blue"};
    km_table *table = reader->table;
    const km_file *file = &table->source->file;
    km_array array = {.bytes = file->bytes,
                      .rows = (int64_t)file->size / PIXEL_BYTES,
                      .columns = ALPHA,
                      .row_step = PIXEL_BYTES,
                      .column_step = 1,
                      .kind = 'u',
                      .size = 1};
    bool done = km_make_columns(reader, ALPHA);
    for (int j = 0; done && j < ALPHA; j++)
        done = km_name_column(reader, j, strdup(names[j]));
    table->named = true;
    return done && km_read_array(reader, &array) &&
           drop_transparent(reader, file->bytes + table->first_row * PIXEL_BYTES);
}
