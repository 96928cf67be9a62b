/* What a crew does with plain arrays: finding room for them, copying, adding up and sorting. */
#ifndef KM_CORE_EXTRAS_TOGETHER_H
#define KM_CORE_EXTRAS_TOGETHER_H

#include "core/digits.h"
#include "core/exact.h"
#include "core/extras/crew.h"

/* A loop over this member's share of `count` items. */
/* NOLINTNEXTLINE(bugprone-macro-parentheses): it declares i */
#define KM_SHARED_OUT(i, count) for (int i = KM_MEMBER; (i) < (count); (i) += KM_MEMBERS)

/* A crew's memory. An array is near if there is still room, and else far. With null for both, the
 * arrays are only counted. */
typedef struct km_room {
    char *near, *far;
    int64_t near_limit, near_bytes, far_bytes;
} km_room;

KM_FN void *km_take_room(km_room *room, int64_t bytes) {
    bytes = km_ceil_div(bytes, 16) * 16;
    bool is_near = room->near_bytes + bytes <= room->near_limit;
    char *start = is_near ? room->near : room->far;
    int64_t *used = is_near ? &room->near_bytes : &room->far_bytes;
    *used += bytes;
    return start ? start + *used - bytes : NULL;
}

#define KM_TAKE(room, type, count) ((type *)km_take_room(room, (int64_t)sizeof(type) * (count)))

KM_FN uint64_t km_pool_sum(uint64_t value) {
    return km_pool(value, false);
}

KM_FN uint64_t km_pool_least(uint64_t value) {
    return km_pool(value, true);
}

KM_FN km_range km_pool_range(km_range own) {
    own.least = km_pool_least(own.least);
    own.greatest = ~km_pool_least(~own.greatest);
    return own;
}

KM_COLD_FN void km_copy_values(double *to, const double *from, int count) {
    km_meet();
    KM_SHARED_OUT(i, count) {
        to[i] = from[i];
    }
    km_meet();
}

/* Copies `sum` to `least` if it is less, or if it is the first, and says whether it did. */
KM_COLD_FN bool km_keep_least(km_exact *least, const km_exact *sum, bool first) {
    bool keeps = first || km_exact_compare(sum, least) < 0;
    km_meet();
    KM_SHARED_OUT(t, keeps ? KM_EXACT_DIGITS : 0) {
        least->digit[t] = sum->digit[t];
    }
    km_meet();
    return keeps;
}

/* Sets `sum` to the weighted sum of the values, a digit at a time. */
KM_COLD_FN void km_add_up(const double *values, const double *weights, int n, km_exact *sum) {
    km_range own = km_range_empty();
    km_meet();
    KM_SHARED_OUT(t, KM_EXACT_DIGITS) {
        sum->digit[t] = 0;
    }
    KM_SHARED_OUT(i, n) {
        own = km_range_union(own, km_range_of(km_weighted(weights, i, values[i])));
    }
    km_range range = km_pool_range(own);
    if (!range.greatest)
        return;
    int top = km_exact_place(km_parts_of(km_double_of(range.greatest))) + 2;
    uint64_t carry = 0;
    for (int t = km_exact_place(km_parts_of(km_double_of(range.least))); t <= top || carry; t++) {
        uint64_t digits = 0;
        KM_SHARED_OUT(i, n) {
            digits += km_exact_digit(km_parts_of(km_weighted(weights, i, values[i])), t);
        }
        carry += km_pool_sum(digits);
        if (KM_MEMBER == 0)
            sum->digit[t] = carry & KM_EXACT_MASK;
        carry >>= KM_EXACT_WIDTH;
    }
    km_meet();
}

typedef struct km_pair {
    double value, weight;
} km_pair;

KM_FN bool km_precedes(km_pair a, km_pair b) {
    return a.value < b.value || (a.value == b.value && a.weight < b.weight);
}

/* A bitonic sort whose comparisons all point one way, so that n need not be a power of two. */
KM_COLD_FN void km_sort_pairs(km_pair *pairs, int n) {
    km_meet();
    for (int run = 1; run < n; run *= 2) {
        for (int step = run; step; step /= 2) {
            KM_SHARED_OUT(at, (n + step) / 2) {
                int low = 2 * at - (at & (step - 1));
                int high = low ^ (step == run ? 2 * run - 1 : step);
                if (high < n && km_precedes(pairs[high], pairs[low])) {
                    km_pair held = pairs[low];
                    pairs[low] = pairs[high];
                    pairs[high] = held;
                }
            }
            km_meet();
        }
    }
}

#endif
