/* Each row's m nearest centroids. A filter scores a tile once, and the scores are kept. They bound
 * the distance of each row's m-th nearest, and the exact distance ranks those within that. */
#include "ops/cpu/filter/bounds.h"
#include "ops/cpu/filter/costs.h"
#include "ops/cpu/filter/filter.h"
#include "ops/cpu/stages.h"
#include "ops/cpu/vector/distance.h"

typedef vuint tile_words[TILE_VECTORS];

/* One thread's state, which its rooms follow. */
typedef struct searcher {
    filter_kind kind;
    int64_t ranked, wasted; /* rows, and the cycles that the filter's doubts about them cost */
    tile_floats scores[];   /* [k], then the least [m], and then a bit for each of the k */
} searcher;

typedef struct search {
    const km_model *model;
    const km_chunk *chunk;
    const km_scope *scope;
    int64_t m;
    int32_t *labels;
    double *distances;
    bool is_filtered;
    panel panel;
    per_thread reading_rooms, searchers;
} search;

/* ---- The filter ---- */

/* The least, over every `step`th place from `first`, of a score plus all that it may be short by.
 */
KM_FN void least_of_group(filter_kind kind, const panel *p, const tile_floats *scores,
                          const tile_floats error, int64_t first, int64_t step, tile_floats least) {
    EACH_VECTOR least[v] = v_all(INFINITY);
    for (int64_t c = first; c < p->k; c += step) {
        EACH_VECTOR {
            vfloat most = scores[c][v];
            if (kind == PRODUCT_FILTER)
                most += product_slack(error[v], v_all(p->factor[c]), v_all(p->square[c]));
            least[v] = v_min(most, least[v]);
        }
    }
}

/* The m least of the groups' minima belong to m centroids, so the last bounds the m-th nearest. */
KM_FN void bound_last_place(filter_kind kind, const panel *p, filter_input in,
                            const tile_floats *scores, int64_t m, tile_floats *best,
                            tile_floats threshold) {
    tile_floats error = {{0}}, next;
    if (kind == PRODUCT_FILTER)
        EACH_VECTOR error[v] = in.packed->scale[v] * product_error(p, in.packed, v);
    for (int64_t place = 0; place < m; place++)
        EACH_VECTOR best[place][v] = v_all(INFINITY);
    int64_t groups = KM_MIN(GROUPS_A_PLACE * m + 1, p->k);
    for (int64_t group = 0; group < groups; group++) {
        least_of_group(kind, p, scores, error, group, groups, next);
        for (int64_t place = 0; place < m; place++) {
            EACH_VECTOR {
                vfloat less = v_min(next[v], best[place][v]);
                next[v] = v_max(next[v], best[place][v]);
                best[place][v] = less;
            }
        }
    }
    EACH_VECTOR {
        if (kind == PRODUCT_FILTER) {
            threshold[v] = product_threshold(in.packed, v, best[m - 1][v]);
        } else {
            vfloat slack = direct_slack(in.plain, v);
            threshold[v] = direct_threshold(p, direct_reach(p, best[m - 1][v], slack), slack);
        }
    }
}

/* In each row's lane, a bit for each place whose score is not above its threshold. */
static void mark_candidates(const tile_floats *scores, int64_t k, const tile_floats threshold,
                            tile_words *marks) {
    for (int64_t first = 0; first < k; first += 32) {
        int64_t count = KM_MIN(k - first, 32);
        tile_words above = {{0}};
        for (int64_t c = first + count - 1; c >= first; c--)
            EACH_VECTOR above[v] = above[v] + above[v] - (vuint)(scores[c][v] > threshold[v]);
        EACH_VECTOR marks[first / 32][v] = above[v] ^ first_lanes(count);
    }
}

static const tile_words *filter_tile(const panel *p, const reader *r, const row_list *list,
                                     int64_t m, searcher *own) {
    filter_input in = load_input(own->kind, p, r, list);
    tile_floats threshold, *best = own->scores + p->k;
    store_scores(own->kind, p, in, own->scores);
    if (own->kind == PRODUCT_FILTER)
        bound_last_place(PRODUCT_FILTER, p, in, own->scores, m, best, threshold);
    else
        bound_last_place(DIRECT_FILTER, p, in, own->scores, m, best, threshold);
    mark_candidates(own->scores, p->k, threshold, (tile_words *)(best + m));
    return (const tile_words *)(best + m);
}

/* ---- The exact distance ---- */

/* Puts a centroid among the `filled` nearest so far, of which m are kept. */
KM_FN void insert(int32_t *labels, double *distances, int64_t filled, int64_t m, int32_t c,
                  double distance) {
    int64_t place = KM_MIN(filled, m);
    for (; place && km_is_nearer(distance, c, distances[place - 1], labels[place - 1]); place--) {
        if (place < m) {
            labels[place] = labels[place - 1];
            distances[place] = distances[place - 1];
        }
    }
    if (place < m) {
        labels[place] = c;
        distances[place] = distance;
    }
}

/* Ranks the choices that are marked in lane l, or all for null. Gives their number. */
KM_FN int64_t rank_row(const search *s, const void *point, int64_t i, km_choices choices,
                       const tile_words *marks, int l) {
    const km_model *model = s->model;
    int64_t m = s->m, taken = 0;
    int32_t *labels = s->labels + i * m;
    double *distances = s->distances + i * m;
    for (int64_t first = 0; first < choices.count; first += 32) {
        uint32_t places = marks ? marks[first / 32][l / WIDTH][l % WIDTH]
                                : first_lanes(KM_MIN(choices.count - first, 32));
        for (; places; taken++) {
            int32_t c = km_choice(choices, first + take_lane(&places));
            const void *centroid = km_centroid(model, model->centroids, c);
            insert(labels, distances, taken, m, c,
                   exact_distance(model->type, point, centroid, model->d));
        }
    }
    for (int64_t place = taken; place < m; place++) {
        labels[place] = -1;
        distances[place] = INFINITY;
    }
    return taken;
}

/* ---- The stage ---- */

/* The tile of rows from `first`, up to `end`, that have the same choices. */
static row_list rows_alike(const search *s, int64_t first, int64_t end, km_choices choices) {
    row_list list = rows_from(first, end);
    for (int l = 1; s->scope->segments && l < list.count; l++) {
        km_choices own = km_choices_of(s->scope, s->model->k, s->chunk->first + first + l);
        if (own.list != choices.list || own.count != choices.count)
            list.count = l;
    }
    return list;
}

static void search_turn(void *state, const turn *rows) {
    const search *s = state;
    const reader r = reader_of(s->model, &s->chunk->rows, s->reading_rooms, rows->member);
    searcher *own = part_of(s->searchers, rows->member);
    for (int64_t i = rows->begin; i < rows->end;) {
        km_choices choices = km_choices_of(s->scope, s->model->k, s->chunk->first + i);
        row_list list = rows_alike(s, i, rows->end, choices);
        panel p = s->panel;
        p.k = choices.count;
        p.labels = choices.list ? (int32_t *)choices.list : p.labels;
        const tile_words *marks =
            s->is_filtered && s->m < p.k ? filter_tile(&p, &r, &list, s->m, own) : NULL;
        int64_t taken = 0;
        for (int l = 0; l < list.count; l++, i++)
            taken += rank_row(s, read_row(&r, i), i, choices, marks, l);
        own->ranked += list.count;
        own->wasted += (taken - list.count * s->m) * exact_cost(r.d);
        if (products_waste(p.k, r.d, own->ranked, own->wasted))
            own->kind = DIRECT_FILTER;
    }
}

/* Only the direct filter takes a list of centroids. */
static void nearest(km_model *model, km_chunk *chunk, const km_scope *scope, int64_t m,
                    int32_t *labels, double *distances) {
    km_workspace *ws = model->ws;
    km_mark mark = km_take_mark(ws);
    int64_t k = model->k, d = model->d;
    search s = {
        model, chunk, scope, m, labels, distances, .is_filtered = m < k && d <= MOST_FILTERED_D};
    int64_t places = s.is_filtered ? k + m + km_ceil_div(k, 32) : 0;
    s.reading_rooms = alloc_reading_rooms(model);
    s.searchers = alloc_per_thread(ws, (int64_t)(sizeof(searcher) + places * sizeof(tile_floats)));
    if (s.is_filtered) {
        reader r = reader_of(model, &chunk->rows, s.reading_rooms, 0);
        s.panel = alloc_panel(model, k, &r, chunk->n);
        set_panel(&s.panel, model, model->centroids);
    }
    filter_kind kind = scope->segments ? DIRECT_FILTER : first_filter(d);
    for (int member = 0; km_ok(ws) && member < ws->threads; member++)
        *(searcher *)part_of(s.searchers, member) = (searcher){.kind = kind};

    workload rows = {chunk->n, (d + ROW_OVERHEAD) * (k / 16 + m), .grain = TILE_ROWS};
    km_cpu_share(ws, rows, search_turn, &s);
    for (int member = 0; km_ok(ws) && member < ws->threads; member++)
        if (((searcher *)part_of(s.searchers, member))->kind == DIRECT_FILTER)
            kind = DIRECT_FILTER;
    model->route = !s.is_filtered ? "exact" : kind == DIRECT_FILTER ? "direct" : "product";
    km_release(ws, mark);
}

void nearest_stages(km_stages *stages) {
    stages->nearest = nearest;
}
