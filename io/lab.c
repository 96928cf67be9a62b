#include "io/lab.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#include "io/file.h"
#include "io/number.h"

typedef struct cursor {
    const char *at, *end;
    int64_t line;
    const char *name;
    km_io_error *error;
} cursor;

#define REFUSE(c, format, ...)                                                                     \
    KM_IO_FAIL((c)->error, "%s, line %" PRId64 ": " format, (c)->name, (c)->line, __VA_ARGS__)

static bool ends_line(const cursor *c, const char *at) {
    return at == c->end || *at == '\n' || *at == '\r';
}

static bool ends_word(const cursor *c, const char *at) {
    return ends_line(c, at) || *at == ' ' || *at == '\t';
}

/* Moves to the line's next word, if it has one. */
static bool find_word(cursor *c) {
    while (c->at < c->end && (*c->at == ' ' || *c->at == '\t'))
        c->at++;
    return !ends_line(c, c->at);
}

/* Moves past line ends, blank lines and comments to a line's first word, if there is one. */
static bool find_line(cursor *c) {
    while (!find_word(c) || *c->at == '#') {
        while (!ends_line(c, c->at))
            c->at++;
        if (c->at == c->end)
            return false;
        c->at += c->end - c->at > 1 && c->at[0] == '\r' && c->at[1] == '\n' ? 2 : 1;
        c->line++;
    }
    return true;
}

static int64_t count_words(cursor c) {
    int64_t count = 0;
    for (; find_word(&c); count++)
        while (!ends_word(&c, c.at))
            c.at++;
    return count;
}

static bool refuse_word(const cursor *c, const char *word, const char *why) {
    int shown = 0;
    while (shown < 40 && !ends_word(c, word + shown))
        shown++;
    return REFUSE(c, "\"%.*s\" %s", shown, word, why);
}

/* Stays where it is unless the whole word is a number. */
static bool take_number(cursor *c, double *value) {
    const char *past = km_scan_double(c->at, c->end, value);
    if (!past || !ends_word(c, past) || isnan(*value))
        return false;
    c->at = past;
    return true;
}

static bool is_whole(double value) {
    return fabs(value) <= 0x1p53 && value == floor(value);
}

static bool read_coordinate(cursor *c, const km_points *points, int64_t index) {
    const char *word = c->at;
    double value = 0;
    if (!take_number(c, &value))
        return refuse_word(c, word, "is not a number such as -1.5 or 2e-3");
    if (fabs(value) > KM_MAX_VALUE)
        return refuse_word(c, word, "has a magnitude over 1e100");
    if (points->type == KM_FLOAT64) {
        ((double *)points->data)[index] = value;
        return true;
    }
    ((float *)points->data)[index] = (float)value;
    return isfinite((float)value) || refuse_word(c, word, "is too large for float32");
}

static bool read_row(cursor *c, const km_points *points, int64_t row) {
    const cursor start = *c;
    double number = 0;
    if (!take_number(c, &number) || !is_whole(number))
        return refuse_word(c, start.at, "is not a row number, which each line must open with");
    int64_t j = 0;
    for (; j < points->d && find_word(c); j++)
        if (!read_coordinate(c, points, row * points->d + j))
            return false;
    return (j == points->d && !find_word(c)) ||
           REFUSE(c, "%" PRId64 " coordinates, where the first point has %" PRId64,
                  count_words(start) - 1, points->d);
}

static bool read_count(cursor *c, int64_t *n) {
    if (!find_line(c))
        return KM_IO_FAIL(c->error, "%s is empty", c->name);
    double count = 0;
    if (!take_number(c, &count) || !is_whole(count) || count < 1 || find_word(c))
        return REFUSE(c, "%s",
                      "the lab's format is ASCII or UTF-8 text that opens with the number of "
                      "points alone; the keymeans program reads other formats");
    *n = (int64_t)count;
    return true;
}

/* A coordinate takes two bytes or more, so a false count cannot ask for much memory. */
static bool allocate(const cursor *c, km_points *points) {
    int64_t most_rows = (c->end - c->at) / (2 * points->d) + 1;
    int64_t rows = points->n < most_rows ? points->n : most_rows;
    size_t size = points->type == KM_FLOAT32 ? sizeof(float) : sizeof(double);
    points->data = calloc((size_t)(rows * points->d), size);
    return points->data || KM_IO_FAIL(c->error, "out of memory for the points in %s", c->name);
}

static bool read_points(cursor *c, km_points *points) {
    if (!read_count(c, &points->n))
        return false;
    int64_t row = 0;
    if (find_line(c)) {
        points->d = count_words(*c) - 1;
        if (points->d < 1)
            return REFUSE(c, "%s", "expected a row number and coordinates, between spaces");
        if (!allocate(c, points))
            return false;
    }
    for (; find_line(c); row++) {
        if (row == points->n)
            return REFUSE(c, "more than the %" PRId64 " points that the first line claims", row);
        if (!read_row(c, points, row))
            return false;
    }
    return row == points->n ||
           KM_IO_FAIL(c->error, "%s has %" PRId64 " points, but its first line claims %" PRId64,
                      c->name, row, points->n);
}

bool km_lab_read(km_points *points, const char *path, km_type type, km_io_error *error) {
    *points = km_points_of(type, NULL, 0, 0);
    km_file file;
    if (!km_file_open(&file, path, error))
        return false;
    cursor c = {file.bytes + km_file_mark(&file), file.bytes + file.size, 1, km_file_name(path),
                error};
    bool ok = read_points(&c, points);
    km_file_close(&file);
    return ok;
}

void km_lab_free(km_points *points) {
    free((void *)points->data);
    points->data = NULL;
}
