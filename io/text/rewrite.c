#include "io/text/rewrite.h"

#include <math.h>
#include <stdlib.h>

#include "io/escape.h"
#include "io/number.h"
#include "io/words.h"

static int added_cells(const km_rewriter *rewriter) {
    return rewriter->measured ? 2 : 1;
}

/* ---- The file's own spelling -------------------------------------------------------------- */

static void copy_to(km_rewriter *rewriter, const char *stop) {
    fwrite_unlocked(rewriter->copied, 1, (size_t)(stop - rewriter->copied), rewriter->out);
    rewriter->copied = stop;
}

static void add_cells(km_rewriter *rewriter, const km_cell *last, const char *const *cells) {
    char delimiter = rewriter->row.dialect.delimiter;
    copy_to(rewriter, last->stop);
    for (int i = 0; i < added_cells(rewriter); i++) {
        fputc_unlocked(delimiter, rewriter->out);
        if (strchr(cells[i], delimiter))
            fprintf(rewriter->out, "\"%s\"", cells[i]);
        else
            fputs_unlocked(cells[i], rewriter->out);
    }
}

static const char *empty_cell(const km_rewriter *rewriter) {
    return rewriter->row.dialect.delimiter == ' ' ? "NA" : "";
}

/* Rows that are no points, such as units and totals, must stay as wide as the rest. */
static void widen_between(km_rewriter *rewriter, km_cursor from, const char *stop) {
    const km_file *file = &rewriter->table->source->file;
    km_scanner row = km_scanner_at(rewriter->row.dialect, from);
    row.dialect.end = file->bytes + file->size;
    row.dialect.keep_bare_rows = true;
    row.stop = stop;
    const char *nothing = empty_cell(rewriter);
    while (km_scan_row(&row))
        if (km_row_fits(&row))
            add_cells(rewriter, &row.cells[row.dialect.width - 1],
                      (const char *[]){nothing, nothing});
    km_scanner_free(&row);
}

static void extend_row(km_rewriter *rewriter, int64_t cells, const char *const *added) {
    const km_scanner *row = &rewriter->row;
    const km_cell *last = &row->cells[cells - 1];
    if (rewriter->how == KM_KEEP_ROWS)
        rewriter->copied = row->start.at;
    add_cells(rewriter, last, added);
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
        fprintf(rewriter->out, " %" PRId64, text->counts.d + added_cells(rewriter));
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

static void write_names(const km_rewriter *rewriter, const char *const *added) {
    const km_table *table = rewriter->table;
    int lead = table->source->text->lead;
    for (int64_t j = -lead; j < table->width + added_cells(rewriter); j++) {
        separate(rewriter, j + lead);
        const km_column *column = j >= 0 && j < table->width ? &table->source->columns[j] : NULL;
        if (!column)
            write_text(rewriter, j < 0 ? "row" : added[j - table->width]);
        else
            write_text(rewriter, column->named || !table->named ? column->name : "");
    }
    end_row(rewriter);
}

static bool write_cells(const km_rewriter *rewriter, const char *const *added) {
    const km_table_source *source = rewriter->table->source;
    const km_scanner *row = &rewriter->row;
    for (int64_t j = 0; j < row->dialect.width; j++) {
        separate(rewriter, j);
        km_role role = source->text->lead ? KM_ROLE_NUMBERS : source->columns[j].role;
        if (!write_cell(rewriter, &row->cells[j], role))
            return false;
    }
    for (int i = 0; i < added_cells(rewriter); i++) {
        separate(rewriter, row->dialect.width);
        if (rewriter->how == KM_TYPED_ROWS)
            fputs(added[i], rewriter->out);
        else
            write_text(rewriter, added[i]);
    }
    end_row(rewriter);
    return true;
}

static void write_new_cells(const km_rewriter *rewriter, const char *quote,
                            const char *const *added) {
    fprintf(rewriter->out, "[%" PRId64 ",%" PRId64, rewriter->row.start.line,
            rewriter->row.dialect.width + 1);
    for (int i = 0; i < added_cells(rewriter); i++)
        fprintf(rewriter->out, ",%s%s%s", quote, added[i], quote);
    fputs("]\n", rewriter->out);
}

/* ---- Either way --------------------------------------------------------------------------- */

bool km_rewrite_header(km_rewriter *rewriter, const char *const *added) {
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
        write_names(rewriter, added);
    else if (text->counts.line && rewriter->how != KM_NEW_CELLS)
        rewrite_counts(rewriter, text);
    else if (text->header.line && rewriter->how == KM_NEW_CELLS)
        write_new_cells(rewriter, "\"", added);
    else if (text->header.line)
        extend_row(rewriter, names, added);
    if (text->header.line && rewriter->how == KM_KEEP_FILE)
        widen_between(rewriter, row->next, text->body.at);
    row->next = text->body;
    return true;
}

/* As the table's own numbers are spelt. */
static const char *spell_distance(const km_rewriter *rewriter, double distance, char *text) {
    bool typed = rewriter->how >= KM_TYPED_ROWS;
    if (isnan(distance))
        return typed ? "null" : empty_cell(rewriter);
    char *mark = strchr(km_format_double(text, distance), '.');
    if (mark && !typed && rewriter->table->source->text->decimal == ',')
        *mark = ',';
    return text;
}

bool km_rewrite_row(km_rewriter *rewriter, int32_t label, double distance) {
    km_scanner *row = &rewriter->row;
    km_cursor from = row->next;
    if (!km_scan_row(row) || !km_row_fits(row))
        return false;
    char cluster[KM_NUMBER_CHARS], length[KM_NUMBER_CHARS];
    snprintf(cluster, sizeof cluster, "%" PRId32, label);
    const char *added[] = {cluster, spell_distance(rewriter, distance, length)};
    if (rewriter->how == KM_KEEP_FILE)
        widen_between(rewriter, from, row->start.at);
    if (rewriter->how <= KM_KEEP_ROWS)
        extend_row(rewriter, row->dialect.width, added);
    else if (rewriter->how == KM_NEW_CELLS)
        write_new_cells(rewriter, "", added);
    else
        return write_cells(rewriter, added);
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
