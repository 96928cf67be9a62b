#include "io/match.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

typedef struct entry {
    const char *name;
    int64_t place;
} entry;

typedef struct list {
    entry *entries;
    int64_t count;
} list;

typedef int (*comparison)(const char *, const char *);

static int in_order(const void *one, const void *other, void *compare) {
    const entry *a = one, *b = other;
    int order = (*(comparison *)compare)(a->name, b->name);
    return order ? order : (a->place > b->place) - (a->place < b->place);
}

static list list_of(const char *const *names, int64_t count) {
    list made = {calloc((size_t)count + 1, sizeof(entry)), count};
    for (int64_t i = 0; made.entries && i < count; i++)
        made.entries[i] = (entry){names[i], i};
    return made;
}

/* Walks both lists in order, and leaves in each only what found no partner. */
static void pair_up(list *wanted, list *offered, comparison compare, int64_t *places) {
    qsort_r(wanted->entries, (size_t)wanted->count, sizeof(entry), in_order, &compare);
    qsort_r(offered->entries, (size_t)offered->count, sizeof(entry), in_order, &compare);
    const entry *a = wanted->entries, *a_end = a + wanted->count;
    const entry *b = offered->entries, *b_end = b + offered->count;
    wanted->count = offered->count = 0;
    while (a < a_end || b < b_end) {
        int order = a < a_end && b < b_end ? compare(a->name, b->name) : a < a_end ? -1 : 1;
        if (order < 0)
            wanted->entries[wanted->count++] = *a++;
        else if (order > 0)
            offered->entries[offered->count++] = *b++;
        else
            places[a++->place] = b++->place;
    }
}

bool km_match_names(const char *const *wanted, int64_t wanted_count, const char *const *names,
                    int64_t count, int64_t *places) {
    list sought = list_of(wanted, wanted_count), offered = list_of(names, count);
    bool done = sought.entries && offered.entries;
    for (int64_t i = 0; i < wanted_count; i++)
        places[i] = -1;
    if (done) {
        pair_up(&sought, &offered, strcmp, places);
        pair_up(&sought, &offered, strcasecmp, places);
    }
    free(sought.entries);
    free(offered.entries);
    return done;
}
