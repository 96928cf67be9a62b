/* The reader's inner loops, for the bare numbers that fill most tables: a sign, digits, one mark
 * and an exponent at most. They take eight bytes at a time. With from_chars alone, a large file is
 * read more slowly than pandas reads it. */
#ifndef KM_IO_TEXT_DIGITS_H
#define KM_IO_TEXT_DIGITS_H

#include <stdint.h>
#include <string.h>

#include "io/text/kind.h"

#define KM_EVERY_BYTE(value) (UINT64_C(0x0101010101010101) * (value))

/* Eight bytes, the first lowest, with each digit turned into its value. */
static inline uint64_t km_load_digits(const char *at) {
    uint64_t word = 0;
    memcpy(&word, at, sizeof word);
    return word ^ KM_EVERY_BYTE('0');
}

static inline const char *km_pass_digits(const char *at, const char *end) {
    for (; end - at >= 8; at += 8) {
        uint64_t word = km_load_digits(at);
        uint64_t over_nine = (word | (word + KM_EVERY_BYTE(0x76))) & KM_EVERY_BYTE(0x80);
        if (over_nine)
            return at + (unsigned)__builtin_ctzll(over_nine) / 8;
    }
    while (at < end && *at >= '0' && *at <= '9')
        at++;
    return at;
}

static inline const char *km_pass_sign(const char *at, const char *end) {
    return at + (at < end && ((*at - '+') & ~2) == 0); /* '+' or '-' */
}

/* Passes over a bare number at the cell's beginning, and sets the cell's kind, mark and exponent.
 * Gives NULL when there is none. */
static inline const char *km_pass_bare_number(km_cell *cell, const char *end, char delimiter) {
    const char *first = km_pass_sign(cell->begin, end);
    const char *mark = km_pass_digits(first, end), *at = mark;
    km_kind kind = KM_CELL_PLAIN;
    if (at < end && *at != delimiter && (*at == '.' || *at == ',')) {
        at = km_pass_digits(mark + 1, end);
        if (at == mark + 1 && (mark == first || *mark == ','))
            return NULL;
        kind = *mark == '.' ? KM_CELL_POINT : KM_CELL_COMMA;
    } else if (mark == first) {
        return NULL;
    }
    cell->kind = kind;
    cell->mark = mark;
    cell->exponent = at;
    if (at < end && (*at | 0x20) == 'e') {
        const char *digits = km_pass_sign(at + 1, end);
        at = km_pass_digits(digits, end);
        return at > digits ? at : NULL;
    }
    if (at == mark + 4 && mark > first && mark - first <= 3 && *first != '0')
        cell->kind = *mark == '.' ? KM_CELL_EITHER_POINT : KM_CELL_EITHER_COMMA;
    return at;
}

/* Joins neighbouring digits into pairs, then fours, then all eight. */
static inline uint64_t km_join_digits(uint64_t word) {
    word = (word * 10 + (word >> 8)) & UINT64_C(0x00FF00FF00FF00FF);
    word = (word * 100 + (word >> 16)) & UINT64_C(0x0000FFFF0000FFFF);
    return (word * 10000 + (word >> 32)) & UINT32_MAX;
}

enum { KM_MOST_DIGITS = 19, KM_MOST_PLACES = 27 }; /* 10^19 and 5^27 fit in 64 bits */

/* digits.c */
extern const uint64_t km_powers_of_five[KM_MOST_PLACES + 1];

/* Writes `count` more digits after those of `number`. It reads up to 8 bytes past them. */
static inline uint64_t km_append_digits(uint64_t number, const char *at, int64_t count) {
    for (; count > 8; count -= 8, at += 8)
        number = number * 100000000 + km_join_digits(km_load_digits(at));
    uint64_t last = km_load_digits(at) << (32 - 4 * count) << (32 - 4 * count);
    return (number * km_powers_of_five[count] << count) + km_join_digits(last);
}

/* number / 10^places, rounded once, for a number above 0. */
double km_divide_exactly(uint64_t number, int places);

/* The value of a bare number, whichever its mark. False when it needs km_cell_value, being long,
 * very large or small, or near `limit`, the end of the readable bytes. */
static inline bool km_quick_value(const km_cell *cell, const char *limit, double *value) {
    const char *first = km_pass_sign(cell->begin, limit);
    int64_t whole = cell->mark - first;
    int64_t places = cell->exponent - cell->mark - (cell->exponent > cell->mark);
    if (whole + places > KM_MOST_DIGITS || cell->end - cell->exponent > 4 || limit - cell->end < 9)
        return false;
    uint64_t number = km_append_digits(km_append_digits(0, first, whole), cell->mark + 1, places);
    bool is_short = whole + places <= 15;
    if (cell->exponent < cell->end) {
        const char *digits = km_pass_sign(cell->exponent + 1, limit);
        int64_t power = (int64_t)km_append_digits(0, digits, cell->end - digits);
        places += cell->exponent[1] == '-' ? power : -power;
        if (places < 0 || places > KM_MOST_PLACES)
            return false;
        is_short &= places <= 15;
    }
    double size = 0;
    if (is_short) /* both are exact doubles, so their quotient is rounded once */
        size = (double)(int64_t)number / (double)(int64_t)(km_powers_of_five[places] << places);
    else if (number > 0)
        size = km_divide_exactly(number, (int)places);
    static const double signs[] = {1, -1}; /* a branch on the sign would be a coin toss */
    *value = size * signs[*cell->begin == '-'];
    return true;
}

#endif
