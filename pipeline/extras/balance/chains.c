/* Successive shortest paths on the host. The nodes are clusters, and a row's offers are edges from
 * its own. Prices rise after each search so that no edge has a negative length. */
#include "pipeline/extras/balance/balancer.h"

#define MOST_WORK (INT64_C(1) << 25) /* rows and clusters looked at */

typedef enum progress { UNSEEN, SEEN, SETTLED, SHUT_IN } progress;

typedef struct node {
    double length; /* of the shortest chain found to here */
    int32_t from;  /* the cluster before this one on that chain */
    int32_t ties;  /* its rows that would come here at that length */
    int32_t first; /* of this cluster's rows, or -1 */
    progress state;
} node;

typedef struct graph {
    km_balancer *b;
    const km_offers *offers;
    int32_t *labels, *next; /* of each row; `next` links a cluster's */
    node *nodes;
    int32_t *reached; /* the settled clusters, and then those that are seen */
    int64_t settled, seen, work;
} graph;

static void join(graph *g, int32_t row, int32_t c) {
    g->labels[row] = c;
    g->next[row] = g->nodes[c].first;
    g->nodes[c].first = row;
}

/* What the row pays where it is. */
static double paid(const graph *g, int32_t row) {
    const km_offer *offer = g->offers[row].offer;
    while (offer->label != g->labels[row])
        offer++;
    return km_priced(g->b->tariffs, *offer);
}

static double length_through(const graph *g, int32_t from, double now, km_offer offer) {
    double more = km_priced(g->b->tariffs, offer) - now;
    return g->nodes[from].length + KM_MAX(more, 0);
}

static void look_beyond(graph *g, int32_t from) {
    for (int32_t row = g->nodes[from].first; row >= 0; row = g->next[row], g->work++) {
        double now = paid(g, row);
        for (int place = 0; place < KM_MIN(KM_OFFERS, g->b->model.k); place++) {
            km_offer offer = g->offers[row].offer[place];
            node *to = &g->nodes[offer.label];
            if (to->state >= SETTLED)
                continue;
            double length = length_through(g, from, now, offer);
            if (to->state == UNSEEN)
                g->reached[g->seen++] = offer.label;
            if (to->state == UNSEEN || length < to->length)
                *to = (node){length, from, 0, to->first, SEEN};
            to->ties += length == to->length && from == to->from;
        }
    }
}

static bool has_room(const graph *g, int32_t c) {
    return g->b->sizes[c] < g->b->cap;
}

/* Settles the seen cluster with the shortest chain, and on a tie one with room. */
static int32_t settle_next(graph *g) {
    int32_t *next = &g->reached[g->settled++];
    for (int32_t *other = next + 1; other < g->reached + g->seen; other++, g->work++) {
        int32_t c = *other;
        double length = g->nodes[c].length, least = g->nodes[*next].length;
        if (length < least || (length == least && has_room(g, c))) {
            *other = *next;
            *next = c;
        }
    }
    g->nodes[*next].state = SETTLED;
    return *next;
}

/* Dijkstra's search for a cluster with room. -1 when none can be reached. */
static int32_t search(graph *g, int32_t source) {
    g->nodes[source].length = 0;
    g->reached[0] = source;
    for (g->settled = 0, g->seen = 1; g->settled < g->seen;) {
        int32_t c = settle_next(g);
        if (has_room(g, c))
            return c;
        look_beyond(g, c);
    }
    return -1;
}

/* Brings that many of its tied rows to a cluster. */
static void pass_on(graph *g, int32_t to, int64_t count) {
    int32_t from = g->nodes[to].from;
    for (int32_t *link = &g->nodes[from].first; count;) {
        int32_t row = *link;
        const km_offer *offer = g->offers[row].offer, *last = offer + KM_OFFERS - 1;
        while (offer < last && offer->label != to)
            offer++;
        if (offer->label == to &&
            length_through(g, from, paid(g, row), *offer) == g->nodes[to].length) {
            *link = g->next[row];
            join(g, row, to);
            count--;
        } else {
            link = &g->next[row];
        }
    }
}

static void shift_rows(graph *g, int32_t source, int32_t sink) {
    km_balancer *b = g->b;
    int64_t count = KM_MIN(b->sizes[source] - b->cap, b->cap - b->sizes[sink]);
    for (int32_t c = sink; c != source; c = g->nodes[c].from)
        count = KM_MIN(count, g->nodes[c].ties);
    for (int32_t c = sink; c != source; c = g->nodes[c].from)
        pass_on(g, c, count);
    b->sizes[source] -= count;
    b->sizes[sink] += count;
    for (int64_t at = 0; at < g->settled; at++)
        b->tariffs[g->reached[at]].price += g->nodes[sink].length - g->nodes[g->reached[at]].length;
}

void km_follow_chains(km_balancer *b, const km_offers *offers, int32_t *labels, int64_t count) {
    km_workspace *ws = b->model.ws;
    int64_t k = b->model.k;
    graph g = {.b = b, .offers = offers, .labels = labels};
    g.next = km_alloc_host(ws, count * (int64_t)sizeof *g.next);
    g.nodes = km_alloc_host(ws, k * (int64_t)sizeof *g.nodes);
    g.reached = km_alloc_host(ws, k * (int64_t)sizeof *g.reached);
    if (!km_ok(ws))
        return;
    for (int64_t c = 0; c < k; c++)
        g.nodes[c].first = -1;
    for (int32_t row = 0; row < count; row++)
        join(&g, row, labels[row]);

    for (int32_t c = 0; c < k; c++) {
        while (b->sizes[c] > b->cap && g.nodes[c].state != SHUT_IN && g.work < MOST_WORK) {
            int32_t sink = search(&g, c);
            if (sink >= 0)
                shift_rows(&g, c, sink);
            for (int64_t at = 0; at < g.seen; at++)
                g.nodes[g.reached[at]].state = sink >= 0 ? UNSEEN : SHUT_IN;
        }
    }
}
