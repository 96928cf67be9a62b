/* Lines of text, which end at LF, CRLF or CR, and the tokens between their blanks. */
#ifndef KM_IO_TEXT_LINES_H
#define KM_IO_TEXT_LINES_H

#include <stdbool.h>
#include <stdint.h>

typedef struct km_cursor {
    const char *at;
    int64_t line; /* from 1 */
} km_cursor;

typedef struct km_span {
    const char *begin, *end;
} km_span;

static inline bool km_is_line_end(char c) {
    return c == '\n' || c == '\r';
}

static inline bool km_is_blank(char c) {
    return c == ' ' || c == '\t';
}

/* The line at the cursor, without its end. The cursor moves to the next. */
static inline km_span km_take_line(km_cursor *cursor, const char *end) {
    km_span line = {cursor->at, cursor->at};
    while (line.end < end && !km_is_line_end(*line.end))
        line.end++;
    const char *at = line.end;
    if (at < end)
        at += 1 + (*at == '\r' && end - at > 1 && at[1] == '\n');
    *cursor = (km_cursor){at, cursor->line + 1};
    return line;
}

/* The start of the next line. */
static inline km_cursor km_pass_line(km_cursor cursor, const char *end) {
    km_take_line(&cursor, end);
    return cursor;
}

/* Whether anything but blanks is left of the line, which then starts there. */
static inline bool km_has_more(km_span *line) {
    while (line->begin < line->end && km_is_blank(*line->begin))
        line->begin++;
    return line->begin < line->end;
}

/* Takes the next token off the line. At its end the token is empty. */
static inline km_span km_take_token(km_span *line) {
    km_has_more(line);
    const char *begin = line->begin;
    while (line->begin < line->end && !km_is_blank(*line->begin))
        line->begin++;
    return (km_span){begin, line->begin};
}

/* The arguments of "%.*s" that show a span or a cell in a message. */
#define KM_SHOW(span)                                                                              \
    (int)((span)->end - (span)->begin > 60 ? 60 : (span)->end - (span)->begin), (span)->begin

#endif
