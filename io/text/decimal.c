/* A number such as 1.5 or 1,5 settles the decimal mark for the file. A mark that would group
 * thousands in 1,234 is taken so only when its own column shows the other one. */
#include "io/text/decimal.h"

#define ADVICE "; give --decimal . or --decimal ,"

enum { EXAMPLE_CHARS = KM_LABEL_CHARS + 120 };

static bool is_picked(const km_table *table, int64_t j) {
    return table->source->columns[j].used || j == table->source->weight_pick;
}

/* A column with a cell of that kind, or -1. */
static int64_t column_with(const km_table *table, const km_column_tally *tallies, km_kind kind,
                           bool picked_only) {
    for (int64_t j = 0; j < table->width; j++) {
        bool counts = is_picked(table, j) ||
                      (!picked_only && table->source->columns[j].role == KM_ROLE_NUMBERS);
        if (counts && tallies[j].kinds[kind] > 0)
            return j;
    }
    return -1;
}

typedef bool (*cell_test)(const km_cell *cell, uint32_t sought);

static bool has_kind(const km_cell *cell, uint32_t kind) {
    return km_number_kind(cell) == kind;
}

static bool has_unit(const km_cell *cell, uint32_t unit) {
    return km_cell_unit(cell) == unit;
}

static bool has_other_unit(const km_cell *cell, uint32_t unit) {
    return km_is_number(km_number_kind(cell)) && km_cell_unit(cell) != unit;
}

/* The place and text of the column's first cell that passes the test. */
static const char *first_cell(const km_table *table, int64_t j, cell_test passes, uint32_t sought,
                              char text[EXAMPLE_CHARS]) {
    const km_text *layout = table->source->text;
    km_scanner row = km_scanner_at(layout->dialect, layout->body);
    char label[KM_LABEL_CHARS];
    for (*text = '\0'; !*text && km_scan_row(&row) && km_row_fits(&row);) {
        const km_cell *cell = &row.cells[j + layout->lead];
        if (passes(cell, sought))
            snprintf(text, EXAMPLE_CHARS, "line %" PRId64 ", %s: \"%.*s\"", row.start.line,
                     km_column_label(table, j, label), KM_SHOW(cell));
    }
    km_scanner_free(&row);
    return text;
}

static const char *example(const km_table *table, int64_t j, km_kind kind,
                           char text[EXAMPLE_CHARS]) {
    return first_cell(table, j, has_kind, kind, text);
}

bool km_check_units(const km_reader *reader, const km_column_tally *tallies) {
    const km_table *table = reader->table;
    char first[EXAMPLE_CHARS], second[EXAMPLE_CHARS];
    for (int64_t j = 0; j < table->width; j++)
        if (is_picked(table, j) && km_mixes_units(&tallies[j]))
            return KM_REFUSE(reader, " mixes units: %s, but %s%s",
                             first_cell(table, j, has_unit, tallies[j].unit, first),
                             first_cell(table, j, has_other_unit, tallies[j].unit, second),
                             km_hint(reader, "; give them one unit, or --exclude the column"));
    return true;
}

/* A picked column whose thousands, if they are that, have no decimal mark beside them, or -1. */
static int64_t column_in_doubt(const km_table *table, const km_column_tally *tallies,
                               char decimal) {
    km_kind grouped = decimal == ',' ? KM_CELL_EITHER_POINT : KM_CELL_EITHER_COMMA;
    km_kind marked = decimal == ',' ? KM_CELL_COMMA : KM_CELL_POINT;
    for (int64_t j = 0; j < table->width; j++)
        if (is_picked(table, j) && tallies[j].kinds[grouped] > 0 && tallies[j].kinds[marked] == 0)
            return j;
    return -1;
}

bool km_choose_decimal(const km_reader *reader, km_text *text, const km_column_tally *tallies) {
    const km_table *table = reader->table;
    char first[EXAMPLE_CHARS], second[EXAMPLE_CHARS];
    text->decimal = reader->options->decimal;
    if (text->decimal)
        return true;

    int64_t point = column_with(table, tallies, KM_CELL_POINT, true);
    int64_t comma = column_with(table, tallies, KM_CELL_COMMA, true);
    if (point >= 0 && comma >= 0)
        return KM_REFUSE(reader, ", %s has a decimal comma, but %s has a decimal point",
                         example(table, comma, KM_CELL_COMMA, first),
                         example(table, point, KM_CELL_POINT, second));
    if (point < 0 && comma < 0) {
        point = column_with(table, tallies, KM_CELL_POINT, false);
        comma = point < 0 ? column_with(table, tallies, KM_CELL_COMMA, false) : -1;
    }
    text->decimal = comma >= 0 ? ',' : '.';

    km_kind grouped = comma >= 0 ? KM_CELL_EITHER_POINT : KM_CELL_EITHER_COMMA;
    int64_t doubtful = column_in_doubt(table, tallies, text->decimal);
    if (doubtful >= 0)
        return KM_REFUSE(reader, ", %s reads two ways, with a decimal mark or with thousands%s",
                         example(table, doubtful, grouped, first), km_hint(reader, ADVICE));

    /* Semicolons come from places where the point groups thousands. */
    doubtful = column_with(table, tallies, KM_CELL_EITHER_POINT, true);
    if (doubtful >= 0 && point < 0 && text->dialect.delimiter == ';')
        return km_note(reader, "%s is read with a decimal point%s",
                       example(table, doubtful, KM_CELL_EITHER_POINT, first),
                       km_hint(reader, "; if the point groups thousands, give --decimal ,"));
    return true;
}
