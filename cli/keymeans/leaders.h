/* The few items with the highest scores, out of many. On a tie the earlier one leads. */
#ifndef KEYMEANS_CLI_LEADERS_H
#define KEYMEANS_CLI_LEADERS_H

#include <stdint.h>

enum { MOST_LEADERS = 40 };

typedef struct leaders {
    int most, count;
    int64_t items[MOST_LEADERS]; /* the best first */
    double scores[MOST_LEADERS];
} leaders;

static inline void offer(leaders *best, int64_t item, double score) {
    int at = best->count;
    while (at > 0 && score > best->scores[at - 1])
        at--;
    if (at >= best->most)
        return;
    best->count += best->count < best->most;
    for (int i = best->count - 1; i > at; i--) {
        best->items[i] = best->items[i - 1];
        best->scores[i] = best->scores[i - 1];
    }
    best->items[at] = item;
    best->scores[at] = score;
}

/* For qsort, on items. */
static inline int by_item(const void *one, const void *other) {
    int64_t a = *(const int64_t *)one, b = *(const int64_t *)other;
    return (a > b) - (a < b);
}

#endif
