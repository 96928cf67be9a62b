/* A column of numbers is left out only when its name and its values both say that it measures
 * nothing. When one says so and the other does not, the user is asked. */
#include "io/text/roles.h"

#include <stdlib.h>
#include <string.h>

#include "io/columns.h"
#include "io/escape.h"
#include "io/text/names.h"

/* Fewer rows may count by chance. */
enum { ROWS_OF_A_COUNTER = 8, ROWS_TO_DOUBT_A_NAME = 20 };

static bool read_name(const km_reader *reader, int64_t j, const km_cell *cell) {
    if (!km_name_column(reader, j, km_cell_text(cell)))
        return false;
    const char *name = reader->table->source->columns[j].name;
    return reader->options->flags_absent || km_is_utf8(name, strlen(name)) ||
           KM_REFUSE(reader,
                     ": the name of column %" PRId64 ", \"%.100s\", is not UTF-8; give --encoding, "
                     "such as --encoding windows-1252",
                     j + 1, name);
}

static bool read_names(const km_reader *reader, const km_text *text) {
    km_scanner row = km_scanner_at(text->dialect, text->header);
    bool done = km_scan_row(&row) || km_refuse_fault(reader, &row);
    int64_t shift = text->header_lacks_first;
    for (int64_t j = 0; done && j < row.count && j + shift < reader->table->width; j++)
        done =
            row.cells[j].begin == row.cells[j].end || read_name(reader, j + shift, &row.cells[j]);
    km_scanner_free(&row);
    reader->table->named = true;
    return done;
}

bool km_name_columns(const km_reader *reader, km_text *text) {
    if (!km_make_columns(reader, text->dialect.width - text->lead))
        return false;
    if (!text->header.line)
        return true;
    if (!read_names(reader, text))
        return false;
    for (int64_t j = 0; j < reader->table->width; j++) {
        const km_column *column = &reader->table->source->columns[j];
        text->watched[j] = column->named ? km_meaning_of(column->name) != KM_NAME_PLAIN : j == 0;
    }
    return true;
}

/* 0, 1, 2... or 1, 2, 3... */
static bool counts_rows(const km_series *values) {
    return values->counting && (values->first == 0 || values->first == 1);
}

static bool lies_within(const km_series *values, double least, double most) {
    return values->least >= least && values->most <= most;
}

static bool must_repeat(const km_series *values) {
    return values->most - values->least + 1 < (double)values->count;
}

/* Each number of a range once, in any order. */
static bool is_shuffled_count(const km_series *values) {
    if (!values->whole || values->most - values->least + 1 != (double)values->count)
        return false;
    uint64_t sum = 0, squares = 0, value = (uint64_t)(int64_t)values->least;
    for (int64_t i = 0; i < values->count; i++, value++) {
        sum += value;
        squares += value * value;
    }
    return sum == values->sum && squares == values->squares;
}

/* A spreadsheet's days, YYYYMMDD, or Unix time in seconds down to nanoseconds. */
static bool are_dates(const km_series *values) {
    static const double ranges[][2] = {{1e4, 8e4},   {18000101, 22001231}, {1e8, 5e9},
                                       {1e11, 5e12}, {1e14, 5e15},         {1e17, 5e18}};
    for (size_t i = 0; i < sizeof ranges / sizeof *ranges; i++)
        if (lies_within(values, ranges[i][0], ranges[i][1]))
            return true;
    return false;
}

static void settle(km_column *column, km_role role, bool agrees, const char *doubt) {
    column->role = agrees ? role : KM_ROLE_NUMBERS;
    column->doubt = agrees ? NULL : doubt;
}

static void judge_named(km_column *column, const km_series *values) {
    bool whole = values->whole;
    switch (km_meaning_of(column->name)) {
    case KM_NAME_CLUSTER:
        settle(column, KM_ROLE_CLUSTER, whole && values->least >= -1,
               "is named as keymeans names its labels, but holds other numbers");
        break;
    case KM_NAME_IDENTIFIER:
        settle(column, KM_ROLE_IDENTIFIER, whole,
               "is named like an identifier, but holds fractions");
        break;
    case KM_NAME_SAVED_INDEX:
        settle(column, KM_ROLE_INDEX, whole, "is named like row numbers, but holds fractions");
        break;
    case KM_NAME_INDEX:
        settle(column, KM_ROLE_INDEX, whole && !must_repeat(values),
               "is named like row numbers, but holds fractions or repeats");
        break;
    case KM_NAME_NUMBER:
        settle(column, KM_ROLE_INDEX, values->rising || is_shuffled_count(values), NULL);
        break;
    case KM_NAME_SOME_NUMBER:
        settle(column, KM_ROLE_INDEX, is_shuffled_count(values) && values->least <= 1,
               values->rising && values->count >= ROWS_TO_DOUBT_A_NAME
                   ? "may be a measurement, but rises in every row as row numbers do"
                   : NULL);
        break;
    case KM_NAME_POSTAL:
        settle(column, KM_ROLE_POSTAL, whole && values->least >= 0,
               "is named like a postal code, but holds other numbers");
        break;
    case KM_NAME_YEAR:
        settle(column, KM_ROLE_DATE, whole && lies_within(values, 1000, 2999),
               "is named like a date, but holds numbers that are no calendar years");
        break;
    case KM_NAME_DATE:
        settle(column, KM_ROLE_DATE, are_dates(values), NULL);
        break;
    default: /* Under "1", the header was numbered with the rows. */
        settle(column, KM_ROLE_INDEX,
               values->counting && strcmp(column->name, "1") == 0 && values->first == 2,
               counts_rows(values) && values->count >= ROWS_TO_DOUBT_A_NAME
                   ? "is named like a measurement, but only counts the rows"
                   : NULL);
    }
}

static void judge_unnamed(const km_table *table, int64_t j, const km_series *values) {
    km_column *column = &table->source->columns[j];
    /* A data frame that was filtered or shuffled keeps its old row numbers. */
    if (table->named)
        settle(column, KM_ROLE_INDEX, j == 0 ? values->whole : counts_rows(values), NULL);
    else
        settle(column, KM_ROLE_INDEX,
               j == 0 && counts_rows(values) && values->count >= ROWS_OF_A_COUNTER, NULL);
}

static km_role role_by_cells(const km_text *text, int64_t j, const km_column_tally *tally) {
    int64_t words = tally->kinds[KM_CELL_WORD], numbers = km_tally_numbers(tally);
    /* An unknown word after a number is a unit only when every cell has the same. */
    int64_t unsure = words > 0 || km_mixes_units(tally) ? tally->unknown : 0;
    if (text->nominal && text->nominal[j])
        return KM_ROLE_NOMINAL;
    if (words + unsure > numbers - unsure && !text->nominal)
        return KM_ROLE_TEXT;
    if (j == 0 && text->counts.d == text->dialect.width - 1 && text->counts.d > 0)
        return KM_ROLE_IDENTIFIER; /* "n d" leaves no room for it */
    return numbers + words == 0 ? KM_ROLE_EMPTY : KM_ROLE_NUMBERS;
}

static void give_roles(const km_reader *reader, const km_text *text,
                       const km_column_tally *tallies) {
    const km_table *table = reader->table;
    km_column *columns = table->source->columns;
    int64_t of_numbers = 0;
    for (int64_t j = 0; j < table->width; j++) {
        columns[j].role = role_by_cells(text, j, &tallies[j]);
        of_numbers += columns[j].role == KM_ROLE_NUMBERS;
    }
    for (int64_t j = 0; j < table->width; j++) {
        /* Without a telling name, a count is the data when there is nothing else. */
        bool may_be_other = text->watched[j] ? table->named : of_numbers > 1;
        if (columns[j].role != KM_ROLE_NUMBERS || tallies[j].measures > 0 || !may_be_other ||
            tallies[j].series.count == 0)
            continue;
        if (columns[j].named)
            judge_named(&columns[j], &tallies[j].series);
        else if (table->named || !(text->counts.line || reader->options->known))
            judge_unnamed(table, j, &tallies[j].series);
    }
}

bool km_choose_columns(const km_reader *reader, const km_text *text,
                       const km_column_tally *tallies) {
    if (!text->lead)
        give_roles(reader, text, tallies);
    return km_pick_columns(reader);
}
