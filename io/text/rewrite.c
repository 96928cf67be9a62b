#include "io/text/rewrite.h"

#include <math.h>
#include <stdlib.h>

#include "io/escape.h"
#include "io/number.h"
#include "io/words.h"

/* ---- The file's own spelling -------------------------------------------------------------- */

static void copy_to(km_rewriter *rewriter, const char *stop) {
    fwrite_unlocked(rewriter->copied, 1, (size_t)(stop - rewriter->copied), rewriter->out);
    rewriter->copied = stop;
}

static void add_cell(km_rewriter *rewriter, const km_cell *last, const char *cell) {
    copy_to(rewriter, last->stop);
    fputc_unlocked(rewriter->row.dialect.delimiter, rewriter->out);
    fputs_unlocked(cell, rewriter->out);
}

/* Rows that are no points, such as units and totals, must stay as wide as the rest. */
static void widen_between(km_rewriter *rewriter, km_cursor from, const char *stop) {
    const km_file *file = &rewriter->table->source->file;
    km_scanner row = km_scanner_at(rewriter->row.dialect, from);
    row.dialect.end = file->bytes + file->size;
    row.dialect.keep_bare_rows = true;
    row.stop = stop;
    while (km_scan_row(&row))
        if (km_row_fits(&row))
            add_cell(rewriter, &row.cells[row.dialect.width - 1],
                     row.dialect.delimiter == ' ' ? "NA" : "");
    km_scanner_free(&row);
}

static void extend_row(km_rewriter *rewriter, int64_t cells, const char *cell) {
    const km_scanner *row = &rewriter->row;
    const km_cell *last = &row->cells[cells - 1];
    if (rewriter->how == KM_KEEP_ROWS)
        rewriter->copied = row->start.at;
    add_cell(rewriter, last, cell);
    if (rewriter->how == KM_KEEP_FILE)
        return;
    const char *next = row->next.at;
    if (next[-1] == '\n')
        rewriter->line_end = next - last->stop > 1 && next[-2] == '\r' ? "\r\n" : "\n";
    fputs_unlocked(rewriter->line_end, rewriter->out);
}

static void rewrite_counts(km_rewriter *rewriter, const km_text *text) {
    km_cursor cursor = text->counts.start;
    if (rewriter->how == KM_KEEP_FILE) {
        copy_to(rewriter, cursor.at);
        rewriter->copied = km_take_line(&cursor, text->dialect.end).end;
    }
    fprintf(rewriter->out, "%" PRId64, text->counts.n + rewriter->more_rows);
    if (text->counts.d > 0)
        fprintf(rewriter->out, " %" PRId64, text->counts.d + 1);
    if (rewriter->how == KM_KEEP_ROWS)
        fputc('\n', rewriter->out);
}

/* ---- Cell by cell ------------------------------------------------------------------------- */

static void write_text(const km_rewriter *rewriter, const char *text) {
    if (rewriter->how == KM_KEEP_CELLS)
        km_write_cell(rewriter->out, text, text + strlen(text), rewriter->delimiter);
    else
        km_write_json_string(rewriter->out, text);
}

/* Whole numbers keep all their digits, and 007 stays text. False for what is no plain number. */
static bool write_number(const km_rewriter *rewriter, const km_cell *cell) {
    const char *first = cell->begin + (*cell->begin == '-' || *cell->begin == '+');
    double value = 0;
    if (!km_is_number(cell->kind) || km_cell_unit(cell) ||
        (cell->end - first > 1 && *first == '0' && km_is_digit(first[1])) ||
        !km_cell_value(cell, rewriter->table->source->text->decimal, &value) || isinf(value))
        return false;
    char text[KM_NUMBER_CHARS];
    if (cell->bare_number && cell->mark == cell->end)
        fprintf(rewriter->out, "%s%.*s", value < 0 ? "-" : "", (int)(cell->end - first), first);
    else
        fputs(km_format_double(text, value), rewriter->out);
    return true;
}

static bool write_cell(const km_rewriter *rewriter, const km_cell *cell, km_role role) {
    bool typed = rewriter->how == KM_TYPED_ROWS, is_text = role == KM_ROLE_TEXT;
    if (typed && cell->kind == KM_CELL_MISSING && (!is_text || cell->begin == cell->end))
        return fputs("null", rewriter->out), true;
    if (typed && !is_text && write_number(rewriter, cell))
        return true;
    char *text = km_cell_text(cell);
    if (text)
        write_text(rewriter, text);
    free(text);
    return text != NULL;
}

static void separate(const km_rewriter *rewriter, int64_t cells_so_far) {
    if (cells_so_far > 0)
        fputc(rewriter->how == KM_TYPED_ROWS ? ',' : rewriter->delimiter, rewriter->out);
    else if (rewriter->how == KM_TYPED_ROWS)
        fputc('[', rewriter->out);
}

static void end_row(const km_rewriter *rewriter) {
    fputs(rewriter->how == KM_TYPED_ROWS ? "]\n" : "\n", rewriter->out);
}

static void write_names(const km_rewriter *rewriter, const char *name) {
    const km_table *table = rewriter->table;
    int lead = table->source->text->lead;
    for (int64_t j = -lead; j <= table->width; j++) {
        separate(rewriter, j + lead);
        const km_column *column = j >= 0 && j < table->width ? &table->source->columns[j] : NULL;
        if (!column)
            write_text(rewriter, j < 0 ? "row" : name);
        else
            write_text(rewriter, column->named || !table->named ? column->name : "");
    }
    end_row(rewriter);
}

static bool write_cells(const km_rewriter *rewriter, const char *label) {
    const km_table_source *source = rewriter->table->source;
    const km_scanner *row = &rewriter->row;
    for (int64_t j = 0; j < row->dialect.width; j++) {
        separate(rewriter, j);
        km_role role = source->text->lead ? KM_ROLE_NUMBERS : source->columns[j].role;
        if (!write_cell(rewriter, &row->cells[j], role))
            return false;
    }
    separate(rewriter, row->dialect.width);
    fputs(label, rewriter->out);
    end_row(rewriter);
    return true;
}

static void write_new_cell(const km_rewriter *rewriter, const char *quote, const char *value) {
    fprintf(rewriter->out, "[%" PRId64 ",%" PRId64 ",%s%s%s]\n", rewriter->row.start.line,
            rewriter->row.dialect.width + 1, quote, value, quote);
}

/* ---- Either way --------------------------------------------------------------------------- */

bool km_rewrite_header(km_rewriter *rewriter, const char *name) {
    const km_file *file = &rewriter->table->source->file;
    const km_text *text = rewriter->table->source->text;
    km_scanner *row = &rewriter->row;
    *row = km_scanner_at(text->dialect, text->header);
    rewriter->copied = file->bytes;
    rewriter->line_end = "\n";
    int64_t names = text->dialect.width - text->header_lacks_first;
    if (text->header.line && (!km_scan_row(row) || row->count < names))
        return false;
    if (rewriter->how <= KM_KEEP_CELLS)
        copy_to(rewriter, file->bytes + km_file_mark(file)); /* Excel needs it to read UTF-8 */

    if (rewriter->how == KM_KEEP_CELLS || rewriter->how == KM_TYPED_ROWS)
        write_names(rewriter, name);
    else if (text->counts.line && rewriter->how != KM_NEW_CELLS)
        rewrite_counts(rewriter, text);
    else if (text->header.line && rewriter->how == KM_NEW_CELLS)
        write_new_cell(rewriter, "\"", name);
    else if (text->header.line)
        extend_row(rewriter, names, name);
    if (text->header.line && rewriter->how == KM_KEEP_FILE)
        widen_between(rewriter, row->next, text->body.at);
    row->next = text->body;
    return true;
}

bool km_rewrite_row(km_rewriter *rewriter, int32_t label) {
    km_scanner *row = &rewriter->row;
    km_cursor from = row->next;
    if (!km_scan_row(row) || !km_row_fits(row))
        return false;
    char cell[KM_NUMBER_CHARS];
    snprintf(cell, sizeof cell, "%" PRId32, label);
    if (rewriter->how == KM_KEEP_FILE)
        widen_between(rewriter, from, row->start.at);
    if (rewriter->how <= KM_KEEP_ROWS)
        extend_row(rewriter, row->dialect.width, cell);
    else if (rewriter->how == KM_NEW_CELLS)
        write_new_cell(rewriter, "", cell);
    else
        return write_cells(rewriter, cell);
    return true;
}

void km_rewrite_next_table(km_rewriter *rewriter, const km_table *table) {
    km_scanner_free(&rewriter->row);
    rewriter->table = table;
    rewriter->row = km_scanner_at(table->source->text->dialect, table->source->text->body);
}

void km_rewrite_end(km_rewriter *rewriter) {
    const km_file *file = &rewriter->table->source->file;
    if (rewriter->how != KM_KEEP_FILE)
        return;
    widen_between(rewriter, rewriter->row.next, file->bytes + file->size);
    copy_to(rewriter, file->bytes + file->size);
}
