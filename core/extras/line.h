/* The best clustering of points on a line, by a crew (docs/numerics.md). Clusters are runs of the
 * sorted values, and the least error of each prefix with c clusters follows from that with c - 1.
 * Errors are built from positive terms alone, so no offset, outlier or weight makes them cancel. */
#ifndef KM_CORE_EXTRAS_LINE_H
#define KM_CORE_EXTRAS_LINE_H

#include "core/extras/together.h"
#include "core/mean.h"

#define KM_MOST_LINE_POINTS (INT64_C(1) << 30)

/* A run of values: its error about its mean, and how far that is from its two ends. */
typedef struct km_span {
    double weight, error, from_first, to_last;
} km_span;

typedef struct km_line {
    km_type type; /* of the centres */
    bool weighted;
    int k;
    km_pair *points;   /* [n] sorted; the caller's to fill */
    km_pair *distinct; /* [m] each value with all its weight */
    int32_t *firsts;   /* [m + 1] its first point */
    km_span *spans;    /* [m] entry (2 a + 1) 2^h is the 2^(h+1) values from a 2^(h+1) on */
    double *errors[2]; /* [m + 1] of each prefix, for even and for odd c */
    int32_t *cuts;     /* [k][m + 1] where the last of c + 1 clusters of each prefix begins */
    int32_t *ends;     /* [k] the point after each cluster of the result */
} km_line;

KM_FN void km_lay_out_line(km_line *line, km_room *room, int64_t n, int k) {
    line->k = k;
    line->distinct = KM_TAKE(room, km_pair, n);
    line->errors[0] = KM_TAKE(room, double, n + 1);
    line->errors[1] = KM_TAKE(room, double, n + 1);
    line->spans = KM_TAKE(room, km_span, n);
    line->points = KM_TAKE(room, km_pair, n);
    line->firsts = KM_TAKE(room, int32_t, n + 1);
    line->ends = KM_TAKE(room, int32_t, k);
    line->cuts = KM_TAKE(room, int32_t, (n + 1) * k);
}

/* Points of weight 0 sort last, and -0 is 0. */
KM_FN km_pair km_line_point(double value, double weight) {
    km_pair point = {weight > 0 ? value + 0.0 : (double)INFINITY, weight};
    return point;
}

/* `gap` lies between the last value of one and the first of the other. */
KM_FN km_span km_join_spans(km_span left, double gap, km_span right) {
    double weight = left.weight + right.weight, apart = left.to_last + gap + right.from_first;
    double rightwards = km_product(apart, right.weight / weight);
    km_span both = {
        weight, left.error + right.error + km_product(km_product(apart, rightwards), left.weight),
        left.from_first + rightwards, right.to_last + km_product(apart, left.weight / weight)};
    return both;
}

/* The `size` values from `first` on. That is a power of two which divides `first`. */
KM_FN km_span km_aligned_span(const km_pair *distinct, const km_span *spans, int first, int size) {
    km_span one = {distinct[first].weight, 0, 0, 0};
    return size == 1 ? one : spans[first + size / 2];
}

KM_FN double km_gap_before(const km_pair *distinct, int at) {
    return distinct[at].value - distinct[at - 1].value;
}

/* Merges the first n points' equal values, builds the spans, and returns m. */
KM_COLD_FN int km_survey_line(const km_line *line, int n) {
    km_pair *distinct = line->distinct;
    const km_pair *points = line->points;
    int m = 0;
    if (KM_MEMBER == 0) {
        for (int i = 0; i < n; m++) {
            km_pair all = points[i];
            line->firsts[m] = i;
            while (++i < n && points[i].value == all.value)
                all.weight += points[i].weight;
            distinct[m] = all;
        }
        line->firsts[m] = n;
    }
    m = (int)km_pool_sum((uint64_t)m);
    for (int half = 1; half <= m / 2; half *= 2) {
        KM_SHARED_OUT(a, m / (2 * half)) {
            int middle = (2 * a + 1) * half;
            line->spans[middle] =
                km_join_spans(km_aligned_span(distinct, line->spans, middle - half, half),
                              km_gap_before(distinct, middle),
                              km_aligned_span(distinct, line->spans, middle, half));
        }
        km_meet();
    }
    return m;
}

/* The values from `first` up to `end`, joined from the right. */
KM_FN km_span km_span_of(const km_pair *distinct, const km_span *spans, int first, int end) {
    km_span span = km_aligned_span(distinct, spans, end - 1, 1);
    for (int at = end - 1, size; at > first; at -= size) {
        size = KM_MIN(at & -at, 1 << km_bit_length((uint64_t)(at - first) / 2));
        span = km_join_spans(km_aligned_span(distinct, spans, at - size, size),
                             km_gap_before(distinct, at), span);
    }
    return span;
}

/* About the nearest centre that the type holds, which far from the origin is not the mean. */
KM_FN double km_span_error(km_type type, km_span span, double first_value) {
    double mean = first_value + span.from_first;
    double off = (km_rounded(type, mean) - mean) + (mean - first_value - span.from_first);
    return span.error + km_product(km_product(off, off), span.weight);
}

/* Solves the prefix of `end` values with c + 1 clusters, whose cut is from `low` to `high`. A lower
 * cut must win by more than rounding: then the noise in a large error never narrows the search of
 * a shorter prefix, whose error may be tiny. */
KM_COLD_FN void km_cut_prefix(const km_line *line, int m, int c, int end, int low, int high) {
    const km_pair *distinct = line->distinct;
    const double *before = line->errors[(c + 1) % 2];
    km_type type = line->type;
    km_span span = km_span_of(distinct, line->spans, high, end);
    double least = INFINITY, bar = INFINITY, least_before = c ? before[low] : 0;
    int best = high;
    for (int cut = high;; cut--) {
        double error = km_span_error(type, span, distinct[cut].value);
        double total = error + (c ? before[cut] : 0);
        if (total < bar) {
            least = total;
            bar = km_product(total, 1 - 0x1p-46);
            best = cut;
        }
        if (cut <= low || error + least_before >= bar)
            break;
        span = km_join_spans(km_aligned_span(distinct, NULL, cut - 1, 1),
                             km_gap_before(distinct, cut), span);
    }
    line->errors[c % 2][end] = least;
    line->cuts[(int64_t)c * (m + 1) + end] = best;
}

/* With c + 1 clusters, the prefixes that matter leave a value for every later cluster. A longer one
 * never has a lower cut, so up to 32 evenly spaced prefixes bound those between, and so on. Each
 * such round is a sweep, whose prefixes can be solved at once. */
typedef struct km_sweep {
    int m, c, step; /* a step of 0 follows the last sweep */
    int last, count, prefixes;
    bool bounded;
} km_sweep;

KM_FN km_sweep km_first_sweep(const km_line *line, int m, int c) {
    int later = KM_MIN(line->k, m) - 1 - c, count = later ? m - later - c : 1;
    int step = 1 << km_bit_length((uint64_t)(count - 1) / 32);
    km_sweep sweep = {m, c, step, m - later, count, (count - 1) / step + 1, false};
    return sweep;
}

KM_FN km_sweep km_next_sweep(km_sweep sweep) {
    sweep.step /= 2;
    sweep.prefixes = sweep.step ? ((sweep.count - 1) / sweep.step + 1) / 2 : 0;
    sweep.bounded = true;
    return sweep;
}

KM_FN void km_solve_prefix(const km_line *line, km_sweep sweep, int at) {
    int c = sweep.c, end = sweep.last - (sweep.bounded ? 2 * at + 1 : at) * sweep.step;
    const int32_t *cuts = line->cuts + (int64_t)c * (sweep.m + 1);
    int low = sweep.bounded && end - sweep.step > c ? cuts[end - sweep.step] : c;
    int high = sweep.bounded ? KM_MIN(cuts[end + sweep.step], end - 1) : end - 1;
    km_cut_prefix(line, sweep.m, c, end, KM_MIN(low, high), c ? high : 0);
}

/* The mean of the points from `first` up to `end` by rule 4, kept between the outer two. */
KM_COLD_FN double km_line_mean(const km_line *line, int first, int end) {
    enum { MOST_DIGITS = 56 }; /* of 31 bits or more, from 2^-1074 to 2^500 */
    const km_pair *points = line->points;
    km_range values = km_range_empty(), weights = values;
    for (int i = first; i < end; i++) {
        values = km_range_union(values, km_range_of(points[i].value));
        weights = km_range_union(weights, km_range_of(points[i].weight));
    }
    km_layout layout = km_layout_for(km_precision(line->type), end - first, 1, values,
                                     line->weighted ? &weights : NULL);
    int64_t sums[2 * MOST_DIGITS + 1] = {0};
    for (int i = first; i < end; i++) {
        km_point point = km_point_of(KM_FLOAT64, &points[i].value);
        point.weight = line->weighted ? &points[i].weight : NULL;
        km_add_point(&layout, point, 1, sums);
    }
    double mean = km_mean(&layout, line->type, sums, 0);
    return KM_MAX(points[first].value, KM_MIN(mean, points[end - 1].value));
}

/* After the sweeps of each c under both k and m. Centres past the m-th repeat that one. */
KM_COLD_FN void km_line_centres(const km_line *line, int m, double *centres) {
    int clusters = KM_MIN(line->k, m);
    int32_t *ends = line->ends;
    for (int c = clusters - 1, end = m; KM_MEMBER == 0 && c >= 0; c--) {
        ends[c] = line->firsts[end];
        end = line->cuts[(int64_t)c * (m + 1) + end];
    }
    km_meet();
    KM_SHARED_OUT(c, line->k) {
        centres[c] = c < clusters ? km_line_mean(line, c ? ends[c - 1] : 0, ends[c])
                                  : line->distinct[m - 1].value;
    }
    km_meet();
}

#endif
