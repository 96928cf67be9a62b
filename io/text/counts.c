/* A first line that gives the number of rows: the lab's "n", or "n d". */
#include <math.h>

#include "io/text/text.h"

static bool whole_cell(const km_cell *cell, int64_t *count) {
    double value = km_cell_guess(cell);
    if (cell->kind != KM_CELL_PLAIN || cell->quoted || km_cell_unit(cell) || !(value >= 0) ||
        value != floor(value))
        return false;
    *count = value < 0x1p63 ? (int64_t)value : INT64_MAX;
    return true;
}

bool km_read_counts(km_text *text) {
    km_scanner row = km_scanner_at(text->dialect, text->top);
    row.dialect.delimiter = ' ';
    row.dialect.comments = true;
    km_counts counts = {0};
    bool found = km_scan_row(&row) && row.count <= 2 && whole_cell(&row.cells[0], &counts.n) &&
                 (row.count == 1 || (whole_cell(&row.cells[1], &counts.d) && counts.d > 0));
    km_scanner_free(&row);
    if (found) {
        counts.line = row.start.line;
        counts.start = row.start;
        text->counts = counts;
        text->body = row.next;
    }
    return found;
}

void km_judge_counts(km_text *text) {
    int64_t width = text->dialect.width, d = text->counts.d;
    /* With d + 1 cells, each row opens with its number or its name. */
    bool fits = d == 0 ? width > 1 : width == d || (width - 1 == d && width != 2);
    if (!fits)
        text->counts = (km_counts){0};
}
