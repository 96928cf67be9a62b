#include "io/lookup.h"

#include <math.h>
#include <stdlib.h>

#include "io/array.h"
#include "io/number.h"
#include "io/text/text.h"

struct km_lookup {
    const km_table *table;
    int64_t row; /* within the table's part, the dropped ones included */
    km_scanner scanner;
    bool found;
};

int km_list_spares(const km_table *table, bool excluded_too, km_spare *spares, int most) {
    const km_table_source *source = table->source;
    int count = 0;
    for (int measures = 0; measures < 2 && (source->text || source->array); measures++)
        for (int64_t j = 0; j < table->width && count < most; j++) {
            const km_column *column = &source->columns[j];
            km_role role = column->role;
            if (!column->used && j != source->weight_pick && role != KM_ROLE_EMPTY &&
                (excluded_too || !column->excluded) && (role == KM_ROLE_NUMBERS) == measures)
                spares[count++] = (km_spare){
                    j, column->name, role == KM_ROLE_INDEX || role == KM_ROLE_IDENTIFIER, measures};
        }
    return count;
}

bool km_has_lines(const km_table *table) {
    return table->source->text != NULL;
}

km_lookup *km_lookup_open(void) {
    return calloc(1, sizeof(km_lookup));
}

void km_lookup_close(km_lookup *lookup) {
    km_scanner_free(&lookup->scanner);
    free(lookup);
}

static int64_t dropped_before(const km_table *table, int64_t point) {
    int64_t low = 0, high = table->dropped_count;
    while (low < high) {
        int64_t middle = (low + high) / 2;
        if (table->dropped[middle] - middle <= point)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

int64_t km_look_up(km_lookup *lookup, const km_table *table, int64_t point) {
    const km_text *text = table->source->text;
    int64_t row = point + dropped_before(table, point), mark = row / KM_ROWS_A_BOOKMARK;
    bool is_near = lookup->table == table && lookup->row <= row &&
                   lookup->row + 1 >= mark * KM_ROWS_A_BOOKMARK;
    lookup->table = table;
    if (!text) {
        lookup->row = row;
        return table->first_row + row + 1;
    }
    if (!is_near) {
        km_scanner_free(&lookup->scanner);
        lookup->scanner = km_scanner_at(text->dialect, text->bookmarks[mark]);
        lookup->row = mark * KM_ROWS_A_BOOKMARK - 1;
    }
    for (; lookup->row < row; lookup->row++)
        lookup->found = km_scan_row(&lookup->scanner) && km_row_fits(&lookup->scanner);
    return lookup->scanner.start.line;
}

static double copy_cell(const km_text *file, km_cell cell, char text[KM_CELL_CHARS]) {
    double value = NAN;
    if (km_number_kind(&cell) == KM_CELL_WORD || !km_cell_value(&cell, file->decimal, &value))
        value = NAN;
    cell.end = cell.begin + KM_MIN(cell.end - cell.begin, KM_CELL_CHARS - 1);
    char *whole = km_cell_text(&cell);
    snprintf(text, KM_CELL_CHARS, "%s", whole ? whole : "");
    free(whole);
    return value;
}

double km_lookup_cell(const km_lookup *lookup, int64_t column, char text[KM_CELL_CHARS]) {
    const km_table_source *source = lookup->table->source;
    *text = '\0';
    if (source->text) {
        const km_cell *cell =
            lookup->found ? &lookup->scanner.cells[column + source->text->lead] : NULL;
        return cell && cell->kind != KM_CELL_MISSING ? copy_cell(source->text, *cell, text) : NAN;
    }
    double value = km_array_at(source->array, lookup->table->first_row + lookup->row, column);
    if (!isnan(value) && km_array_type(source->array) == KM_FLOAT64)
        km_format_double(text, value);
    else if (!isnan(value))
        km_format_float(text, (float)value);
    return value;
}
