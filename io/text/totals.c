/* Rows under a word such as "Total" are left out when their numbers bear that out. A last row with
 * no such word is left out when each of its numbers is its column's sum. */
#include "io/text/totals.h"

#include <math.h>
#include <stdlib.h>

#define SUMMARY_WORDS                                                                              \
    "total,totals,total:,totals:,sum,sum:,grand total,summe,gesamt,mean,average,avg,average:"

enum { MOST_SUMMARIES = 4, ROWS_FOR_CHANCE = 3, ROWS_FOR_ONE_COLUMN = 6 };

/* Sheets round what they show. */
static const double ROUNDING = 2e-3;

typedef struct ending {
    km_cursor last;    /* the last row */
    km_cursor summary; /* the first of the last rows that have such a word; line 0 for none */
    int64_t rows;      /* of those */
    bool is_category;  /* earlier rows have such a word too */
    bool displaces;    /* it stands in a column of numbers, so it is no row's name */
} ending;

typedef struct verdict {
    int64_t numbers, sums, means; /* of the row, and those that match their columns */
    bool has_gap;                 /* an empty cell where all other rows have something */
} verdict;

static bool holds_numbers(const km_column_tally *tally) {
    return km_tally_numbers(tally) > tally->kinds[KM_CELL_WORD];
}

static ending find_ending(const km_text *text, const km_column_tally *tallies) {
    /* The last block may hold a single row. */
    const km_block *block = &text->blocks[text->block_count > 1 ? text->block_count - 2 : 0];
    km_scanner row = km_scanner_at(text->dialect, block->start);
    ending found = {0};
    while (km_scan_row(&row) && km_row_fits(&row)) {
        int64_t label = -1;
        for (int64_t j = 0; j < text->dialect.width && label < 0; j++)
            if (row.cells[j].kind == KM_CELL_WORD &&
                km_cell_is_one_of(&row.cells[j], SUMMARY_WORDS))
                label = j;
        if (label >= 0) {
            found.summary = found.rows++ ? found.summary : row.start;
            found.displaces = holds_numbers(&tallies[label]);
        } else if (row.filled > 0) {
            found = (ending){.last = row.start, .is_category = found.is_category || found.rows > 0};
        }
    }
    km_scanner_free(&row);
    return found;
}

static double value_of(const km_reader *reader, const km_cell *cell) {
    double value = 0;
    char decimal = reader->options->decimal;
    if (decimal && km_is_number(km_number_kind(cell)) && km_cell_value(cell, decimal, &value))
        return value;
    return km_cell_guess(cell);
}

/* Over the first rows before `stop`, each column's sum, or else its largest magnitude. */
static int64_t gather(const km_reader *reader, const km_text *text, km_cursor stop, bool largest,
                      double *found) {
    km_scanner row = km_scanner_at(text->dialect, text->body);
    row.stop = stop.at;
    int64_t rows = 0;
    for (int64_t j = 0; j < text->dialect.width; j++)
        found[j] = 0;
    while ((!largest || km_within_sample(&row, text->body, (int)rows)) && km_scan_row(&row)) {
        rows += row.filled > 0;
        for (int64_t j = 0; j < text->dialect.width && j < row.count; j++) {
            double value = value_of(reader, &row.cells[j]);
            if (!isnan(value))
                found[j] = largest ? fmax(found[j], fabs(value)) : found[j] + value;
        }
    }
    km_scanner_free(&row);
    return rows;
}

/* Spares nearly every file a pass for its sums. */
static bool stands_out(const km_reader *reader, const km_text *text, const km_scanner *last,
                       double *room) {
    gather(reader, text, last->start, true, room);
    int64_t numbers = 0, larger = 0;
    for (int64_t j = 0; j < text->dialect.width; j++) {
        double value = value_of(reader, &last->cells[j]);
        numbers += !isnan(value) && !text->watched[j];
        larger += fabs(value) > room[j] && !text->watched[j];
    }
    return larger > 0 && 2 * larger >= numbers;
}

static bool is_near(double value, double exact) {
    return fabs(value - exact) <= ROUNDING * fabs(exact);
}

static verdict compare(const km_reader *reader, const km_text *text, const km_column_tally *tallies,
                       const km_scanner *row, double *sums) {
    int64_t rows = gather(reader, text, row->start, false, sums);
    verdict found = {0};
    for (int64_t j = 0; j < text->dialect.width; j++) {
        double value = value_of(reader, &row->cells[j]);
        found.has_gap |=
            row->cells[j].begin == row->cells[j].end && tallies[j].kinds[KM_CELL_MISSING] == 1;
        if (isnan(value) || (text->watched[j] && !is_near(value, sums[j])))
            continue;
        found.numbers += value != 0 || sums[j] != 0;
        found.sums += value != 0 && is_near(value, sums[j]);
        found.means += value != 0 && is_near(value * (double)rows, sums[j]);
    }
    return found;
}

static bool cut(const km_reader *reader, km_text *text, km_cursor from, int64_t rows) {
    text->dialect.end = from.at;
    const char *advice = km_hint(reader, "; --footer 0 keeps it");
    if (rows == 1)
        return km_note(reader, "passed over line %" PRId64 ", as totals%s", from.line, advice);
    return km_note(reader, "passed over %" PRId64 " rows from line %" PRId64 " on, as totals%s",
                   rows, from.line, advice);
}

static bool ask(const km_reader *reader, km_cursor from, int64_t rows) {
    return KM_REFUSE(reader,
                     ", line %" PRId64 " may be totals or a row of data; give --footer %" PRId64
                     " to pass over it, or --footer 0 to use it",
                     from.line, rows);
}

static bool judge(const km_reader *reader, km_text *text, const km_column_tally *tallies,
                  const ending *found, const km_scanner *row, double *room) {
    if (found->rows > 0) {
        verdict says = compare(reader, text, tallies, row, room);
        if (text->dialect.words) /* where "total" is a word like any other */
            return says.sums == 0 || says.sums < says.numbers ||
                   cut(reader, text, row->start, found->rows);
        bool borne_out = found->displaces || says.numbers == 0 || says.sums + says.means > 0;
        return borne_out ? cut(reader, text, row->start, found->rows)
                         : ask(reader, row->start, found->rows);
    }
    int64_t others = reader->table->total_rows - 1;
    if (others < 2 || !stands_out(reader, text, row, room))
        return true;
    verdict says = compare(reader, text, tallies, row, room);
    if (says.sums == 0 || says.sums < says.numbers)
        return true;
    if (says.has_gap || (says.sums > 1 && others >= ROWS_FOR_CHANCE))
        return cut(reader, text, row->start, 1);
    return others < ROWS_FOR_ONE_COLUMN || ask(reader, row->start, 1);
}

bool km_cut_totals(const km_reader *reader, km_text *text, const km_column_tally *tallies) {
    const km_table_options *options = reader->options;
    /* Counts and ARFF come from programs, which add no totals. */
    if (options->footer.given || options->flags_absent || text->counts.line || text->nominal)
        return true;
    ending found = find_ending(text, tallies);
    if (found.rows > 0 && (found.is_category || found.rows > MOST_SUMMARIES || !found.last.line))
        return true;
    km_scanner row = km_scanner_at(text->dialect, found.rows ? found.summary : found.last);
    double *room = calloc((size_t)text->dialect.width, sizeof *room);
    bool done = room ? !row.start.line || !km_scan_row(&row) || !km_row_fits(&row) ||
                           judge(reader, text, tallies, &found, &row, room)
                     : km_out_of_memory(reader);
    km_scanner_free(&row);
    free(room);
    return done;
}
