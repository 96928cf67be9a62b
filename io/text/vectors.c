/* Word vectors, as GloVe, fastText and word2vec write them: perhaps a line "n d", then a word and
 * its numbers on each line, between spaces. The word may be anything, so nothing is a quote. */
#include <string.h>

#include "io/number.h"
#include "io/text/text.h"

typedef struct line_shape {
    int64_t numbers; /* at its end, the first token aside */
    int64_t tokens;
    bool has_word;  /* the first token is no number, and holds no other table's delimiter */
    bool has_quote; /* one alone, which as CSV would swallow the next lines */
    bool has_tab, has_fraction;
} line_shape;

static bool is_number(km_span token) {
    double value = 0;
    return km_scan_double(token.begin, token.end, &value) == token.end;
}

static bool holds_any(km_span text, const char *characters) {
    for (; *characters; characters++)
        if (memchr(text.begin, *characters, (size_t)(text.end - text.begin)))
            return true;
    return false;
}

static bool has_lone_quote(km_span line) {
    bool open = false;
    for (const char *at = line.begin; at < line.end; at++)
        open ^= *at == '"';
    return open;
}

static line_shape shape_of(km_span line) {
    line_shape shape = {
        .tokens = 1, .has_quote = has_lone_quote(line), .has_tab = holds_any(line, "\t")};
    km_span word = km_take_token(&line);
    shape.has_word = !is_number(word) && (word.end - word.begin == 1 || !holds_any(word, ",;|"));
    for (; km_has_more(&line); shape.tokens++) {
        km_span token = km_take_token(&line);
        shape.numbers = is_number(token) ? shape.numbers + 1 : 0;
        shape.has_fraction |= shape.numbers > 0 && holds_any(token, ".");
    }
    return shape;
}

/* Of the first lines, for as long as each ends with d numbers. */
typedef struct evidence {
    int64_t d;
    int rows, words, plain, tabbed; /* plain rows have no space inside their word */
    bool has_quote, has_fraction, ends_well;
} evidence;

static evidence examine(km_scanner lines, int64_t d) {
    evidence found = {.d = d};
    while (lines.next.at < lines.stop && km_within_sample(&lines, lines.start, found.rows)) {
        km_span line = km_take_line(&lines.next, lines.stop);
        if (!km_has_more(&line))
            continue;
        line_shape shape = shape_of(line);
        bool is_row = found.d ? shape.numbers == found.d : shape.numbers > 1;
        if (*line.begin == '#' && (!is_row || shape.numbers + 1 < shape.tokens))
            continue; /* a comment */
        if (!is_row)
            return found; /* under enough good rows, the first pass names what is wrong with it */
        found.d = shape.numbers;
        found.rows++;
        found.words += shape.has_word && *line.begin != '#';
        found.plain += shape.tokens == found.d + 1;
        found.tabbed += shape.has_tab;
        found.has_quote |= shape.has_quote;
        found.has_fraction |= shape.has_fraction;
    }
    found.ends_well = true;
    return found;
}

static bool convinces(const evidence *found, bool has_counts) {
    /* Few words hold spaces. A table whose first columns are text is not of this kind. */
    if ((found->rows < 3 && !found->ends_well) || found->words == 0 ||
        2 * found->plain <= found->rows)
        return false;
    if (found->tabbed > 0)
        return found->tabbed == found->rows && found->has_quote;
    return has_counts || found->has_quote ||
           (found->has_fraction && 2 * found->words >= found->rows);
}

bool km_find_vectors(km_text *text) {
    km_text counted = *text;
    bool has_counts = km_read_counts(&counted) && counted.counts.d > 0;
    km_cursor body = has_counts ? counted.body : text->top;
    evidence found = examine(km_scanner_at(text->dialect, body), has_counts ? counted.counts.d : 0);
    if (!convinces(&found, has_counts))
        return false;
    if (has_counts)
        *text = counted;
    text->body = body;
    text->dialect.delimiter = found.tabbed ? '\t' : ' ';
    text->dialect.width = found.d + 1;
    text->dialect.words = text->dialect.hash_rows = true;
    return true;
}
