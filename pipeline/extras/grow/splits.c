#include "pipeline/extras/grow/splits.h"

#define COST_SHARE 0.7 /* that is left once the neighbours of a lost bud have moved */

enum { GRADE_SHIFT = 19, GRADES = 1 << (31 - GRADE_SHIFT) };

km_planner km_new_planner(km_workspace *ws, int64_t k) {
    return (km_planner){.worths = km_alloc_host(ws, k * (int64_t)sizeof(km_worth)),
                        .splits = km_alloc_host(ws, k * (int64_t)sizeof(km_split)),
                        .by_gain = km_alloc_host(ws, k * (int64_t)sizeof(int32_t)),
                        .by_cost = km_alloc_host(ws, k * (int64_t)sizeof(int32_t)),
                        .split_after = km_alloc_host(ws, k * (int64_t)sizeof(int64_t))};
}

/* A float32's exponent and its next four bits, or 0 below 0. That is coarse enough to count. */
static int grade_of(const km_worth *worth, bool by_gain) {
    int32_t bits;
    memcpy(&bits, by_gain ? &worth->gain : &worth->cost, sizeof bits);
    int grade = KM_MAX(bits, 0) >> GRADE_SHIFT;
    return by_gain ? GRADES - 1 - grade : grade;
}

/* By falling gain or rising cost, and by index within a grade. */
static void sort_buds(const km_worth *worths, int64_t k, bool by_gain, int32_t *order) {
    int32_t starts[GRADES + 1] = {0};
    for (int64_t c = 0; c < k; c++)
        starts[grade_of(&worths[c], by_gain) + 1]++;
    for (int grade = 0; grade < GRADES; grade++)
        starts[grade + 1] += starts[grade];
    for (int32_t c = 0; c < k; c++)
        order[starts[grade_of(&worths[c], by_gain)]++] = c;
}

/* The next bud in order of cost that may go, or -1. One that has just come from a split had no rows
 * of its own to tell its cost, unless it has none at all. */
static int32_t next_cheapest(const km_planner *p, int64_t k, int64_t step, int64_t *at,
                             int32_t but) {
    while (*at < k) {
        int32_t c = p->by_cost[(*at)++];
        bool is_known = p->split_after[c] < step - 1 || p->worths[c].copies == 0;
        if (is_known && p->split_after[c] < step && c != but)
            return c;
    }
    return -1;
}

static void favour_crowded(km_planner *p, int64_t k) {
    for (km_worth *worth = p->worths; worth < p->worths + k; worth++) {
        double crowding = fmax(worth->copies / p->roomy, 1);
        worth->gain = (float)(worth->gain * (crowding * crowding));
        worth->cost = (float)(worth->cost * (crowding * crowding));
    }
}

void km_plan_splits(km_planner *p, int64_t k, int64_t step, int64_t room, int64_t moves) {
    p->count = p->added = 0;
    p->saved = 0;
    if (p->roomy < INFINITY)
        favour_crowded(p, k);
    if (room + moves)
        sort_buds(p->worths, k, true, p->by_gain);
    if (moves)
        sort_buds(p->worths, k, false, p->by_cost);
    for (int64_t at = 0, cheapest = 0; at < k && p->count < room + moves; at++) {
        km_split split = {p->by_gain[at], (int32_t)(k + p->added)};
        double gain = p->worths[split.from].gain;
        if (p->split_after[split.from] == step || !(gain > 0))
            continue;
        if (p->added < room) {
            p->added++;
        } else {
            split.to = next_cheapest(p, k, step, &cheapest, split.from);
            const km_worth *lost = &p->worths[KM_MAX(split.to, 0)];
            if (split.to < 0 ||
                (lost->copies > 0 && gain - lost->cost * COST_SHARE <= p->least_saving))
                return;
            if (p->worths[split.from].copies <= p->roomy)
                p->saved += gain - lost->cost;
        }
        p->split_after[split.from] = p->split_after[split.to] = step;
        p->splits[p->count++] = split;
    }
}
