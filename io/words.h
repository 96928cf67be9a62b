/* Looks a piece of text up in a list of words. Private to io/. */
#ifndef KM_IO_WORDS_H
#define KM_IO_WORDS_H

#include <stdbool.h>
#include <string.h>
#include <strings.h>

typedef int (*km_comparison)(const char *, const char *, size_t);

/* The words lie between commas. NULL lists none. */
static inline bool km_is_listed(const char *begin, const char *end, const char *words,
                                km_comparison compare) {
    size_t length = (size_t)(end - begin);
    for (const char *word = words; word;) {
        const char *comma = word;
        while (*comma && *comma != ',')
            comma++;
        if ((size_t)(comma - word) == length && compare(word, begin, length) == 0)
            return true;
        word = *comma ? comma + 1 : NULL;
    }
    return false;
}

/* In either case. */
static inline bool km_is_one_of(const char *begin, const char *end, const char *words) {
    return km_is_listed(begin, end, words, strncasecmp);
}

static inline bool km_is_digit(char c) {
    return c >= '0' && c <= '9';
}

/* The prefix's length if the text starts with it, or else 0. */
static inline size_t km_prefix_length(const char *at, const char *end, const char *prefix) {
    size_t length = strlen(prefix);
    return (size_t)(end - at) >= length && memcmp(at, prefix, length) == 0 ? length : 0;
}

#endif
