/* What lies above the data. The data reaches up from the first complete row of numbers for as long
 * as rows look like data. The row above with the most names is the header, and the rest are titles.
 */
#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "io/text/text.h"
#include "io/text/units.h"

typedef struct sampled_row {
    km_cursor start, next;
    int64_t count, filled;
    bool fits;
    int64_t numbers, words, missing; /* in the columns of numbers; in all when it does not fit */
    int64_t names;                   /* cells that would do as a column's name */
    bool has_letter;                 /* in one of those words */
    int64_t units;                   /* those words that are units, or stand for none */
    bool has_unit;                   /* and one is more than a dash */
    km_cursor comment;               /* right above it; line 0 when there is none */
    km_cell first;
    bool is_one_number; /* with its comma as a mark, and no delimiter */
} sampled_row;

typedef struct sample {
    sampled_row rows[KM_SAMPLE_ROWS];
    int count;
} sample;

typedef struct ballot {
    int numbers;  /* above 0 where the rows with numbers have some, and no more words than that */
    int measures; /* above 0 where most of those have a unit */
} ballot;

static bool has_number(const km_scanner *row) {
    for (int64_t j = 0; j < row->count; j++)
        if (km_is_number(row->cells[j].kind))
            return true;
    return false;
}

static void vote(const km_text *text, ballot *votes) {
    km_scanner row = km_scanner_at(text->dialect, text->top);
    for (int i = 0; km_within_sample(&row, text->top, i) && km_scan_row(&row); i++) {
        if (!km_row_fits(&row) || !has_number(&row))
            continue;
        for (int64_t j = 0; j < text->dialect.width; j++) {
            if (km_is_number(row.cells[j].kind)) {
                votes[j].numbers += KM_SAMPLE_ROWS + 1;
                votes[j].measures += km_cell_unit(&row.cells[j]) ? 1 : -1;
            } else if (row.cells[j].kind == KM_CELL_WORD) {
                votes[j].numbers -= KM_SAMPLE_ROWS;
            }
        }
    }
    km_scanner_free(&row);
}

/* Units come in brackets, and they and the names of groups repeat. */
static bool is_name(const km_cell *cell, const km_cell *before) {
    ptrdiff_t length = cell->end - cell->begin;
    if (length == 0 || *cell->begin == '(' || *cell->begin == '[')
        return false;
    return !before || before->end - before->begin != length ||
           memcmp(before->begin, cell->begin, (size_t)length) != 0;
}

static bool has_letter(const km_cell *cell) {
    for (const char *at = cell->begin; at < cell->end; at++)
        if (isalpha((unsigned char)*at) || (unsigned char)*at >= 0x80 || *at == '%')
            return *cell->begin != '#';
    return false;
}

static void count_unit(sampled_row *row, const km_cell *cell) {
    bool none = km_cell_is_one_of(cell, "-,–,—,--,[-],(-)");
    bool bracketed = *cell->begin == '(' || *cell->begin == '[';
    bool is_unit = !none && (bracketed || km_is_unit((km_span){cell->begin, cell->end}));
    row->units += none || is_unit;
    row->has_unit |= is_unit;
}

static sampled_row describe(const km_scanner *scanner, const ballot *votes) {
    sampled_row row = {.start = scanner->start,
                       .next = scanner->next,
                       .count = scanner->count,
                       .filled = scanner->filled,
                       .fits = km_row_fits(scanner),
                       .first = scanner->cells[0]};
    if (scanner->last_comment.line == row.start.line - 1)
        row.comment = scanner->last_comment;
    for (int64_t j = 0; j < (row.fits ? scanner->dialect.width : row.count); j++) {
        const km_cell *cell = &scanner->cells[j];
        row.names += is_name(cell, j ? cell - 1 : NULL);
        if (row.fits && votes[j].numbers <= 0)
            continue;
        /* Above plain numbers, "25%" and "5 min" are names. */
        bool is_word = cell->kind == KM_CELL_WORD ||
                       (km_cell_unit(cell) && (!row.fits || votes[j].measures <= 0));
        row.numbers += km_is_number(cell->kind) && !is_word;
        row.words += is_word;
        row.missing += cell->kind == KM_CELL_MISSING;
        row.has_letter |= is_word && has_letter(cell);
        if (is_word)
            count_unit(&row, cell);
    }
    km_cell whole = {.begin = row.start.at, .end = scanner->cells[row.count - 1].stop};
    km_classify(&whole, NULL);
    row.is_one_number = km_is_number(whole.kind);
    return row;
}

static bool take_sample(const km_reader *reader, km_text *text, sample *top) {
    ballot *votes = calloc((size_t)text->dialect.width, sizeof *votes);
    if (!votes)
        return km_out_of_memory(reader);
    vote(text, votes);
    text->dialect.hash_rows = votes[0].numbers < 0;
    km_scanner row = km_scanner_at(text->dialect, text->top);
    for (top->count = 0; km_within_sample(&row, text->top, top->count) && km_scan_row(&row);)
        top->rows[top->count++] = describe(&row, votes);
    km_scanner_free(&row);
    free(votes);
    if (top->count > 0)
        return true;
    return row.fault ? km_refuse_fault(reader, &row) : KM_REFUSE(reader, " has no rows of numbers");
}

static bool looks_like_data(const sampled_row *row) {
    return row->fits ? row->numbers > 0 || row->words == 0
                     : row->numbers > 0 && row->numbers >= row->words;
}

/* The first rows that open with #, when a header follows them: "# Saved on May 3, 2024". */
static int count_remarks(const sample *top) {
    int count = 0;
    while (count + 2 < top->count && km_is_hashed(&top->rows[count].first))
        count++;
    const sampled_row *next = &top->rows[count];
    return next->fits && next->words > 0 && next->numbers == 0 ? count : 0;
}

static int find_data(const sample *top) {
    int first = -1;
    for (int i = count_remarks(top); i < top->count; i++) {
        const sampled_row *row = &top->rows[i];
        bool complete = row->words + row->missing == 0;
        if (row->fits && row->numbers > 0 && (first < 0 || complete)) {
            first = i;
            if (complete)
                break;
        }
    }
    while (first > 0 && looks_like_data(&top->rows[first - 1]))
        first--;
    return first < 0 ? 0 : first;
}

/* A row of units, under a row that could name them. */
static bool is_units_row(const sample *top, int i) {
    const sampled_row *row = &top->rows[i];
    return i > 0 && row->fits && row->has_unit && row->units == row->words && row->numbers == 0 &&
           row[-1].fits && row[-1].words >= row->words && row[-1].next.line == row->start.line;
}

/* The last of the rows above the data with the most names, or -1. */
static int find_header(const sample *top, int data, int64_t width) {
    int best = -1;
    for (int i = count_remarks(top); i < data; i++) {
        const sampled_row *row = &top->rows[i];
        bool is_padded_title = width > 2 && row->filled == 1;
        if (row->fits && row->words > 0 && !is_padded_title && !is_units_row(top, i) &&
            (best < 0 || row->names >= top->rows[best].names))
            best = i;
    }
    return best;
}

static bool note_titles(const km_reader *reader, const sample *top, int count) {
    if (count == 0)
        return true;
    int64_t first = top->rows[0].start.line, last = top->rows[count - 1].start.line;
    if (count == 1)
        return km_note(reader, "passed over line %" PRId64 ", as a title", first);
    return km_note(reader, "passed over lines %" PRId64 " to %" PRId64 ", as a title", first, last);
}

static bool note_units(const km_reader *reader, const sampled_row *row) {
    return km_note(reader, "passed over line %" PRId64 ", as units", row->start.line);
}

/* One word alone is more likely a bad cell in the first row of data. */
static bool looks_like_units(const sampled_row *row) {
    return row->fits && row->has_letter && (row->words > 1 || row->names == 0);
}

static bool use_header(const km_reader *reader, km_text *text, const sample *top, int header,
                       int data) {
    const sampled_row *row = &top->rows[header];
    text->header = row->start;
    text->dialect.header = row->start.at;
    text->body = row->next;
    bool blanks_split_titles = text->dialect.delimiter == ' ' && row->words > 1;
    if (header > count_remarks(top) && row[-1].fits && row[-1].names == row->names &&
        !blanks_split_titles && row[-1].next.line == row->start.line)
        return KM_REFUSE(reader,
                         ": lines %" PRId64 " and %" PRId64 " both hold words where the "
                         "rest hold numbers, and only one can be the header%s",
                         row[-1].start.line, row->start.line,
                         km_hint(reader, "; --skip passes over a title"));
    if (data == header + 2 && (is_units_row(top, header + 1) || looks_like_units(row + 1))) {
        text->body = row[1].next;
        if (!note_units(reader, row + 1))
            return false;
    }
    return note_titles(reader, top, header);
}

/* R's write.table puts a name before each row, and none above those names. */
static bool lacks_first_name(const km_text *text, const sample *top, int data) {
    const sampled_row *row = &top->rows[data];
    if (data == 0 || row[-1].count != text->dialect.width - 1 || row[-1].numbers > 0)
        return false;
    if (row[-1].first.quoted && row->first.quoted)
        return true;
    bool numbered = km_cell_guess(&row->first) == 1 && data + 1 < top->count &&
                    km_cell_guess(&row[1].first) == 2;
    return text->dialect.width > 2 && (numbered || row->first.kind == KM_CELL_WORD);
}

/* The line above the data has words, and the wrong number of them. */
static bool accept_title(const km_reader *reader, const km_text *text, const sampled_row *title) {
    const sampled_row *row = title + 1;
    if (text->dialect.delimiter == ' ' || title->fits || title->next.line != row->start.line)
        return true;
    if (title->filled > 1)
        return KM_REFUSE(reader,
                         ", line %" PRId64 ": the header has %" PRId64 " names, but the "
                         "rows have %" PRId64 " cells%s",
                         title->start.line, title->filled, text->dialect.width,
                         km_hint(reader, "; see --delimiter and --skip"));
    if (row->is_one_number && !reader->options->delimiter)
        return KM_REFUSE(reader, ", line %" PRId64 " reads two ways, as one number or as several%s",
                         row->start.line,
                         km_hint(reader,
                                 "; give --decimal , or --decimal . with "
                                 "--delimiter space for one, or --delimiter , for several"));
    return true;
}

/* "# of rooms,a,b", or the header that NumPy's savetxt writes. */
static bool take_comment_as_header(km_text *text, km_cursor comment) {
    km_scanner row = km_scanner_at(text->dialect, comment);
    row.dialect.header = comment.at;
    bool fits = comment.line && km_scan_row(&row) && km_row_fits(&row) && row.filled > 1 &&
                (row.dialect.delimiter != ' ' || row.cells[0].end - row.cells[0].begin > 1);
    km_scanner_free(&row);
    if (fits) {
        text->header = comment;
        text->dialect.header = comment.at;
    }
    return fits;
}

/* A header that was numbered with the rows: "1,a,b" over rows that open with 2, 3 and so on. */
static bool is_numbered_header(const sample *top, int data) {
    const sampled_row *row = &top->rows[data];
    bool counts = row->fits && row->numbers == 1 && row->words > 0 && data + 2 < top->count;
    for (int i = data; counts && i < top->count; i++)
        counts = km_cell_guess(&top->rows[i].first) == i - data + 1;
    return counts;
}

static bool guess_layout(const km_reader *reader, km_text *text, const sample *top) {
    int data = find_data(top), header = find_header(top, data, text->dialect.width);
    const sampled_row *row = &top->rows[data];
    /* In two columns, a padded title looks like a header whose second name is empty. */
    if ((header < 0 || top->rows[header].filled == 1) && row->words == 0 &&
        !text->dialect.comments && take_comment_as_header(text, row->comment)) {
        text->body = row->start;
        return note_titles(reader, top, data);
    }
    if (header == 0 && data == 1 && row[-1].has_unit && row[-1].units == row[-1].words &&
        !text->dialect.comments && take_comment_as_header(text, row[-1].comment)) {
        text->body = row[-1].next;
        return note_units(reader, row - 1);
    }
    if (header < 0 && is_numbered_header(top, data))
        header = data;
    if (header < 0 && lacks_first_name(text, top, data)) {
        text->header_lacks_first = true;
        header = data - 1;
    }
    if (header < 0 && reader->options->header == KM_HEADER_YES) {
        if (!row->fits)
            return KM_REFUSE(reader,
                             ", line %" PRId64 ": the header has %" PRId64 " names, but "
                             "the rows have %" PRId64 " cells",
                             row->start.line, row->filled, text->dialect.width);
        header = data;
    }
    if (header >= 0)
        return use_header(reader, text, top, header, data);

    text->body = row->start;
    if (row->fits && row->words > 0)
        return KM_REFUSE(reader,
                         ", line %" PRId64 " has both words and numbers above columns of "
                         "numbers%s",
                         row->start.line,
                         km_hint(reader, km_is_hashed(&row->first)
                                             ? "; give --comments, --header yes or --header no"
                                             : "; give --header yes or --header no"));
    return (data == 0 || accept_title(reader, text, row - 1)) && note_titles(reader, top, data) &&
           km_question_first_row(reader, text);
}

bool km_find_layout(const km_reader *reader, km_text *text) {
    km_header wish = reader->options->header;
    sample *top = calloc(1, sizeof *top);
    if (!top)
        return km_out_of_memory(reader);
    bool found = take_sample(reader, text, top);
    if (found && wish != KM_HEADER_NO && top->count > 1 && top->rows[1].numbers > 0 &&
        km_read_counts(text))
        km_judge_counts(text);
    if (wish == KM_HEADER_NO)
        text->body = text->top;
    else if (found && !text->counts.line)
        found = guess_layout(reader, text, top);
    free(top);
    return found;
}
