/* Word vectors, as GloVe, fastText and word2vec write them: perhaps a line "n d", then a word and
 * its numbers on each line, between spaces. The word may be anything, so nothing is a quote. */
#include <string.h>

#include "io/number.h"
#include "io/text/text.h"

typedef struct line_shape {
    int64_t numbers; /* at its end, the first token aside */
    int64_t tokens;
    bool has_word; /* the first token is no number, and holds no other table's delimiter */
    bool has_fraction;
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

static line_shape shape_of(km_span line) {
    if (holds_any(line, "\t"))
        return (line_shape){.tokens = 1};
    km_span word = km_take_token(&line);
    line_shape shape = {.tokens = 1,
                        .has_word = word.end - word.begin == 1
                                        ? !is_number(word)
                                        : !is_number(word) && !holds_any(word, ",;|")};
    for (; km_has_more(&line); shape.tokens++) {
        km_span token = km_take_token(&line);
        shape.numbers = is_number(token) ? shape.numbers + 1 : 0;
        shape.has_fraction |= shape.numbers > 0 && holds_any(token, ".");
    }
    return shape;
}

bool km_find_vectors(km_text *text) {
    km_text counted = *text;
    bool has_counts = km_read_counts(&counted) && counted.counts.d > 0;
    km_scanner lines = km_scanner_at(text->dialect, has_counts ? counted.body : text->top);
    int64_t d = has_counts ? counted.counts.d : 0;
    int rows = 0, words = 0, plain = 0;
    bool has_fraction = has_counts;
    while (lines.next.at < lines.stop && km_within_sample(&lines, lines.start, rows)) {
        km_span line = km_take_line(&lines.next, lines.stop);
        if (!km_has_more(&line))
            continue;
        line_shape shape = shape_of(line);
        if (*line.begin == '#' && (shape.numbers + 1 < shape.tokens || shape.numbers < 2 ||
                                   (d > 0 && shape.numbers != d)))
            continue; /* a comment */
        d = d ? d : shape.numbers;
        if (shape.numbers != d || d < 2 - has_counts)
            break; /* under enough good rows, the first pass names what is wrong with it */
        rows++;
        words += shape.has_word && *line.begin != '#';
        plain += shape.tokens == d + 1;
        has_fraction |= shape.has_fraction;
    }
    /* Few words hold spaces. A table whose first columns are text is not of this kind. */
    if ((rows < 3 && lines.next.at < lines.stop) || words == 0 ||
        (!has_counts && 2 * words < rows) || 2 * plain <= rows || !has_fraction)
        return false;
    if (has_counts)
        *text = counted;
    text->body = lines.start;
    text->dialect.delimiter = ' ';
    text->dialect.width = d + 1;
    text->dialect.words = text->dialect.hash_rows = true;
    return true;
}
