/* The delimiter is the one under which most of the first rows' bytes are numbers, counting only
 * the rows of the commonest width. */
#include <string.h>

#include "io/text/text.h"

typedef struct row_score {
    int64_t count, filled;
    int64_t cover; /* bytes of its numbers, each with its delimiter */
    int64_t measures;
    bool has_word;  /* beside a number */
    bool has_rival; /* a word holds the delimiter that competes with this one */
} row_score;

typedef struct trial {
    char delimiter;
    row_score total; /* over the rows of the commonest width */
    int rows;        /* of any width */
    int numbered;    /* those with a number */
    int fitting;     /* those of the commonest width */
    km_scanner stopped;
} trial;

static row_score score_row(const km_scanner *row, char rival) {
    row_score score = {.count = row->count, .filled = row->filled};
    for (const km_cell *cell = row->cells; cell < row->cells + row->count; cell++) {
        size_t length = (size_t)(cell->end - cell->begin);
        if (km_is_number(cell->kind))
            score.cover += (int64_t)length + 1;
        score.measures += km_is_number(cell->kind) && km_cell_unit(cell);
        score.has_word |= cell->kind == KM_CELL_WORD;
        score.has_rival |=
            cell->kind == KM_CELL_WORD && !cell->quoted && memchr(cell->begin, rival, length);
    }
    score.has_word &= score.cover > 0;
    return score;
}

/* Of the widths that some row with a number has. The wider wins a tie. */
static int64_t commonest_width(const row_score *rows, int count, int64_t least) {
    int64_t best = 0;
    int best_votes = 0;
    for (int i = 0; i < count; i++) {
        if (rows[i].cover == 0 || rows[i].count < least || rows[i].count == best)
            continue;
        int votes = 0;
        for (int j = 0; j < count; j++)
            votes += rows[j].count == rows[i].count;
        if (votes > best_votes || (votes == best_votes && rows[i].count > best)) {
            best = rows[i].count;
            best_votes = votes;
        }
    }
    return best;
}

static trial try_delimiter(const km_text *text, char delimiter, int64_t least_width, char rival) {
    km_scanner scanner = km_scanner_at(text->dialect, text->top);
    scanner.dialect.delimiter = delimiter;
    row_score rows[KM_SAMPLE_ROWS];
    int count = 0;
    while (km_within_sample(&scanner, text->top, count) && km_scan_row(&scanner))
        rows[count++] = score_row(&scanner, rival);
    km_scanner_free(&scanner);

    row_score total = {.count = commonest_width(rows, count, least_width)};
    int numbered = 0, fitting = 0;
    for (const row_score *row = rows; row < rows + count; row++) {
        numbered += row->cover > 0;
        if (row->count != total.count)
            continue;
        fitting++;
        total.filled = row->filled > total.filled ? row->filled : total.filled;
        total.cover += row->cover;
        total.measures += row->measures;
        total.has_word |= row->has_word;
        total.has_rival |= row->has_rival;
    }
    return (trial){delimiter, total, count, numbered, fitting, scanner};
}

/* Blanks also lie inside the cells of other tables, so they need more than a higher score. */
static bool blanks_win(const trial *blanks, const trial *best) {
    if (2 * blanks->numbered <= best->numbered) /* only a title has them */
        return false;
    /* A header and rows of one width outweigh the digits of telephone numbers and addresses. */
    if (best->fitting == best->rows && best->numbered < best->rows && blanks->total.has_rival)
        return false;
    if (blanks->total.cover >= 4 * best->total.cover)
        return true;
    bool splits_cells = best->delimiter == '\t' ? blanks->total.has_word : blanks->total.has_rival;
    return blanks->total.cover > best->total.cover && !splits_cells;
}

static trial choose(const km_text *text, char decimal) {
    trial best = {0};
    for (const char *delimiter = "\t;|,"; *delimiter; delimiter++) {
        trial next = try_delimiter(text, *delimiter, 2, '\0');
        if (next.total.cover > best.total.cover || (!best.total.cover && next.stopped.fault))
            if (*delimiter != decimal || best.total.cover == 0)
                best = next;
    }
    trial blanks = try_delimiter(text, ' ', 1, best.delimiter);
    if (blanks.total.cover == 0 && best.delimiter)
        return best;
    /* One column, whose blanks part each number from its unit. */
    trial lines = try_delimiter(text, '\t', 1, '\0');
    if (lines.total.count == 1 && lines.total.measures > 0 &&
        lines.total.measures >= blanks.numbered && lines.total.cover > blanks.total.cover &&
        lines.total.cover >= best.total.cover)
        return lines;
    if (blanks.total.cover == 0)
        return blanks;
    /* With no header to go by, 1,2 over 3,4 over 5 is as likely a ragged table as one column. */
    if (best.delimiter == ',' && !decimal && blanks.total.count == 1 &&
        blanks.numbered == blanks.rows && blanks.total.measures == 0)
        return best;
    bool comma_is_decimal = best.delimiter == decimal && !blanks.total.has_rival;
    bool past_a_limit = best.stopped.fault >= KM_FAULT_LONG_LINE;
    return !past_a_limit && (comma_is_decimal || blanks_win(&blanks, &best)) ? blanks : best;
}

static bool refuse_no_numbers(const km_reader *reader, const trial *best) {
    if (best->stopped.fault)
        return km_refuse_fault(reader, &best->stopped);
    if (best->rows == 0)
        return KM_REFUSE(reader, " has no rows, apart from blank lines, # comments%s",
                         reader->options->skip ? " and the lines to skip" : " and the like");
    if (best->rows == 1)
        return KM_REFUSE(reader, " has no rows of numbers, only one line of text");
    return KM_REFUSE(reader, " has no column of numbers in its first %d rows%s", best->rows,
                     km_hint(reader, "; see --delimiter and --skip"));
}

static trial guess(const km_table_options *options, km_text text, bool with_hashed_lines) {
    text.dialect.comments |= !with_hashed_lines;
    return options->delimiter ? try_delimiter(&text, options->delimiter, 1, '\0')
                              : choose(&text, options->decimal);
}

bool km_guess_dialect(const km_reader *reader, km_text *text) {
    trial best = guess(reader->options, *text, false);
    /* When the rows open with #, the other lines show no table, or only a title's words. */
    if (best.stopped.passed[KM_COMMENT].count > 0 &&
        (best.total.cover == 0 || best.delimiter == ' ')) {
        trial with = guess(reader->options, *text, true);
        bool outweighs =
            with.total.cover > 4 * best.total.cover || (best.numbered < 2 && with.numbered > 1);
        if (outweighs && (best.total.cover == 0 || with.delimiter != ' '))
            best = with;
    }
    if (best.total.cover == 0)
        return refuse_no_numbers(reader, &best);
    text->dialect.delimiter = best.delimiter;
    text->dialect.width = best.total.filled; /* less a delimiter that ends every line */
    return true;
}
