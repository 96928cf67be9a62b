/* Lloyd's loop with prices: label the rows within the cap, move the centroids to the means, and
 * repeat while that pays. Of all such descents, the best labels are kept with their centroids. */
#include "pipeline/extras/balance/balance.h"

#include "pipeline/extras/balance/balancer.h"
#include "pipeline/extras/gather.h"
#include "pipeline/extras/select.h"
#include "pipeline/score.h"

/* Work is n k (d + 8). */
#define MOST_SMALL_WORK 0x1p28 /* of a problem whose rows meet all centroids */
#define CHEAP_WORK 0x1p26      /* of the retries that need no reason */
#define RETRY_WORK 0x1p32      /* of all retries */
#define RETRY_ROWS 0x1p18      /* n, summed over the retries */

#define RETRY_COST 0.002 /* the share of the plain inertia that a cap must cost for a retry */
#define COSTLY 1.25      /* a score of this times the plain inertia earns any problem a retry */
#define CALM 0.125       /* prices carry over while the score changes by less than this share */

enum {
    MOST_RETRIES = 64,
    FRESH_RETRIES = 6, /* these draw every centroid anew, and the later ones just one */
    UNRULY_ROUNDS = 8, /* so early, a costly round that had to spill rows is not the last */
    HOPEFUL_ROUNDS = 8 /* a retry ends unless so many like its last would make it the best */
};

typedef struct search {
    km_balancer b;
    double plain;     /* the inertia before balancing */
    double tolerance; /* the share of the score that a round must win for another to follow */

    /* The best result so far. Its labels are in the column. */
    void *centroids; /* on the device */
    int64_t *sizes;
    double score;
    km_exact inertia;
    bool is_current; /* the data's labels and `nearest` are its own */
} search;

int64_t km_choice_bytes(const km_options *options) {
    return options->max_size || options->balance > 0 ? sizeof(km_offers) : 0;
}

bool km_cap_is_possible(km_data *data, int64_t k) {
    int64_t cap = data->job->options.max_size, least = km_ceil_div(data->total, k);
    if (cap && cap < least)
        km_fail(data->job->ws, KM_ERROR_ARGUMENT,
                "max_size is %lld, and must be at least %lld for %lld clusters to hold %lld points",
                (long long)cap, (long long)least, (long long)k, (long long)data->total);
    return km_ok(data->job->ws);
}

static double work_of(const km_data *data, int64_t k) {
    return (double)data->total * (double)k * (double)(data->points.d + 8);
}

/* Keeps the present labels if they are the best, and returns their score: the inertia plus the
 * penalty whose derivative is a cluster's least price. */
static double judge(search *s, km_exact inertia) {
    km_balancer *b = &s->b;
    double squares = 0;
    for (int64_t c = 0; c < b->model.k && km_ok(b->model.ws); c++)
        squares += ((double)b->sizes[c] - b->mean_size) * ((double)b->sizes[c] - b->mean_size);
    double score = km_exact_round(&inertia) + b->slope / 2 * squares;
    s->is_current = km_ok(b->model.ws) && score < s->score;
    if (s->is_current) {
        s->score = score;
        s->inertia = inertia;
        memcpy(s->sizes, b->sizes, (size_t)b->model.k * sizeof *s->sizes);
        km_copy(b->model.ws, s->centroids, b->model.centroids, km_centroid_bytes(&b->model));
        km_balance_rows(b, KM_KEEP);
    }
    return score;
}

static void descend(search *s, bool is_retry) {
    km_balancer *b = &s->b;
    double last = s->plain;
    km_sum_nearest(b);
    km_clear_prices(b);
    for (int64_t round = 0; km_ok(b->model.ws); round++) {
        km_make_offers(b);
        km_find_prices(b);
        bool spilled = km_repair(b);
        double score = judge(s, km_measure(b->data, &b->model));
        double gain = round ? last - score : INFINITY;
        bool pays = fmin(gain, score - s->plain) > s->tolerance * score &&
                    (!is_retry || score - HOPEFUL_ROUNDS * gain < s->score);
        bool is_unruly = spilled && round < UNRULY_ROUNDS && score > s->plain * (1 + CALM);
        if (round == b->data->job->options.max_iter || !(pays || is_unruly))
            return;
        if (spilled || fabs(last - score) > CALM * score)
            km_clear_prices(b);
        last = score;
        km_recentre(b);
    }
}

/* Rows drawn without regard to distance put centroids where the rows are, as a cap wants them. A
 * single one replaces the smaller of two clusters of the best result. */
static void draw_start(search *s, int64_t retry) {
    km_data *data = s->b.data;
    km_model *model = &s->b.model;
    km_mark mark = km_take_mark(model->ws);
    uint64_t seed = data->job->options.seed, key = km_draw_key(seed, KM_DRAW_BALANCE, retry, 1);
    int64_t one = retry % model->k, other = (int64_t)(km_mix(key, 0) % (uint64_t)model->k);
    int64_t count = retry < FRESH_RETRIES ? model->k : 1;
    int64_t first = retry < FRESH_RETRIES ? 0 : s->sizes[other] < s->sizes[one] ? other : one;
    int64_t *rows = km_alloc_host(model->ws, count * (int64_t)sizeof *rows);
    km_ranking by_draw = {KM_BY_DRAW, km_draw_key(seed, KM_DRAW_BALANCE, retry, 0), 0};
    km_select_rows(data, &by_draw, count, rows);
    km_copy(model->ws, model->centroids, s->centroids, km_centroid_bytes(model));
    if (km_ok(model->ws))
        km_rows_to_device(data, rows, count, km_centroid(model, model->centroids, first));
    km_release(model->ws, mark);
}

static int64_t most_retries(const search *s) {
    const km_data *data = s->b.data;
    const km_options *options = &data->job->options;
    double work = work_of(data, s->b.model.k);
    double most = fmin(fmin(RETRY_WORK / work, RETRY_ROWS / (double)data->total), MOST_RETRIES);
    if (!options->max_iter || !options->refine || s->score <= s->plain * (1 + s->tolerance))
        return 0;
    if (options->refine == KM_REFINE_AUTO &&
        (options->init == KM_INIT_GIVEN || work > MOST_SMALL_WORK))
        most = 0;
    return (int64_t)fmax(most, s->score > COSTLY * s->plain);
}

static bool is_worth(const search *s, double retries) {
    return retries * work_of(s->b.data, s->b.model.k) <= CHEAP_WORK ||
           s->score > s->plain * (1 + RETRY_COST * retries);
}

/* A cap can make quite other centroids better. The best are then taken further than the rest. */
static void retry(search *s) {
    km_model *model = &s->b.model;
    int64_t most = most_retries(s);
    for (int64_t done = 0; done < most && is_worth(s, (double)done + 1) && km_ok(model->ws);) {
        draw_start(s, done++);
        descend(s, true);
    }
    if (most > 1) {
        km_copy(model->ws, model->centroids, s->centroids, km_centroid_bytes(model));
        s->tolerance /= 16;
        descend(s, false);
    }
}

static km_balancer new_balancer(km_data *data, int64_t k, double inertia) {
    const km_options *options = &data->job->options;
    km_workspace *ws = data->job->ws;
    km_balancer b = {.data = data, .model = km_bare_model(data, k)};
    double n = (double)data->total;
    b.cap = options->max_size ? KM_MIN(options->max_size, data->total) : data->total;
    b.mean_size = n / (double)k;
    b.unit = inertia > 0 ? fmax(inertia / n, 0x1p-900) : 1;
    b.slope = options->balance * options->balance * (inertia / n) / b.mean_size;
    b.meets_all = k <= KM_OFFERS || work_of(data, k) <= MOST_SMALL_WORK;
    b.tariffs = km_alloc_host(ws, k * (int64_t)sizeof *b.tariffs);
    b.device_tariffs = km_alloc(ws, k * (int64_t)sizeof *b.tariffs);
    b.sizes = km_alloc_host(ws, k * (int64_t)sizeof *b.sizes);
    b.counts = km_alloc_host(ws, 2 * k * (int64_t)sizeof *b.counts);
    return b;
}

static void improve(search *s) {
    km_balancer *b = &s->b;
    km_model *model = &b->model;
    bool is_capped = km_excess(b) > 0;
    model->centroids = km_upload(model->ws, s->centroids, km_centroid_bytes(model));
    model->next = km_alloc(model->ws, km_centroid_bytes(model));
    model->layout = km_data_layout(b->data);
    model->sums = km_alloc(model->ws, km_sum_bytes(model));
    model->spherical = b->data->job->options.metric == KM_METRIC_COSINE;
    s->sizes = km_alloc_host(model->ws, model->k * (int64_t)sizeof *s->sizes);
    s->tolerance = fmax(1e-3, fmin(work_of(b->data, model->k) * 0x1p-42, 1e-2));

    if (!is_capped)
        judge(s, s->inertia);
    descend(s, false);
    if (is_capped)
        retry(s);
    if (!s->is_current) {
        km_balance_rows(b, KM_RESTORE);
        model->centroids = s->centroids;
        km_measure(b->data, model);
    }
}

km_exact km_balance(km_data *data, int64_t k, void *centroids, km_exact inertia) {
    km_job *job = data->job;
    if (!km_choice_bytes(&job->options) || k == 1)
        return inertia;
    km_mark mark = km_take_mark(job->ws);
    double plain = km_exact_round(&inertia);
    search s = {new_balancer(data, k, plain), plain, .centroids = centroids, .score = INFINITY,
                .inertia = inertia};
    km_count_rows(data, k, s.b.sizes);
    if (km_ok(job->ws) && (s.b.slope > 0 || km_excess(&s.b)))
        improve(&s);
    km_release(job->ws, mark);
    km_lap(job, &job->report->loop_ms);
    return s.inertia;
}
