#include "cli/keymeans/choice.h"

#include <inttypes.h>
#include <math.h>
#include <stdarg.h>
#include <string.h>

#include "cli/keymeans/excerpt.h"
#include "cli/keymeans/silhouette.h"

/* Unasked, the sweep tries so many numbers, and more while one of the last few is the best. */
enum { USUAL_COUNT = 11, MOST_COUNT = 39, LAST_FEW = 4 };

enum { STRAY_PERCENT = 2 };

/* Of the silhouette. */
static const double WEAK_BELOW = 0.25, CLEAR_FROM = 0.5, CLOSE_WITHIN = 0.03;

/* A few outliers, set against all other rows, have a silhouette near 1. */
static bool is_lopsided(const job *part, int64_t k) {
    int64_t largest = 0;
    for (int64_t c = 0; c < k; c++)
        largest = KM_MAX(largest, job_sizes(part)[c]);
    return part->n - largest <= KM_MAX(part->n * STRAY_PERCENT / 100, 1);
}

static bool try_k(job *part, curves *tried, int64_t k) {
    if (!extend_curves(part, tried, k))
        return false;
    if (tried->best != tried->count - 1)
        return true;
    tried->lopsided = is_lopsided(part, k);
    if (tried->silhouette[tried->best] >= CLEAR_FROM)
        tried->gaps = have_gaps(&tried->rows, k);
    return true;
}

static bool sweep_unasked(job *part, curves *tried, int64_t least) {
    int64_t most = rows_that_count(part) / 2;
    if (least > most)
        return KM_IO_FAIL(part->error, "%s has too few points to choose k from; give -k",
                          shards_name(&part->whole->files));
    for (int64_t k = least; k <= most && tried->count < MOST_COUNT; k++) {
        if (tried->count >= USUAL_COUNT && tried->count - tried->best > LAST_FEW)
            break;
        if (!try_k(part, tried, k))
            return false;
    }
    return true;
}

static bool sweep_listed(job *part, curves *tried) {
    const settings *given = part->given;
    bool done = given->k <= part->n || KM_IO_FAIL(part->error,
                                                  "the choice of k is made on %" PRId64
                                                  " points, too few for %" PRId64 " clusters",
                                                  part->n, given->k);
    for (int i = 0; done && i < given->k_count; i++)
        done = try_k(part, tried, given->ks[i]);
    return done;
}

__attribute__((format(printf, 2, 3))) static void say(k_choice *made, const char *format, ...) {
    size_t used = strlen(made->words);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(made->words + used, sizeof made->words - used, format, arguments);
    va_end(arguments);
}

/* The place of the highest silhouette but one, or -1. */
static int runner_up(const curves *tried) {
    int second = -1;
    for (int i = 0; i < tried->count; i++)
        if (i != tried->best &&
            tried->silhouette[i] > (second < 0 ? -2 : tried->silhouette[second]))
            second = i;
    return second;
}

static void judge(k_choice *made) {
    const curves *tried = made->tried;
    int second = runner_up(tried);
    double best = tried->silhouette[tried->best],
           next = second < 0 ? -1 : tried->silhouette[second];
    say(made, " Its silhouette is %.2f", best);
    if (second >= 0)
        say(made, ", and the next best is %.2f, at k = %.0f", next, tried->k[second]);
    /* One cluster more or less moves the silhouette of many but little. At 1, more stay empty. */
    bool is_close = best < 1 && best - next < CLOSE_WITHIN * fmin(1, 10 / (double)made->k);
    const char *meaning = "the clusters stand well apart";
    made->clarity = "clear";
    if (best < WEAK_BELOW) {
        made->clarity = "weak";
        meaning = "at every k, rows lie not much nearer to their own cluster than to the next";
    } else if (tried->lopsided) {
        made->clarity = "weak";
        meaning = "it only sets a few rows apart. Leave them out if they are errors, or give -k";
    } else if (is_close) {
        made->clarity = "close";
        meaning = "another k serves about as well";
    } else if (best < CLEAR_FROM || !tried->gaps) {
        made->clarity = "fair";
        meaning = "this k stands out, but its clusters touch";
    }
    say(made, ".\nThe choice is %s: %s.", made->clarity, meaning);
    if (tried->count > 1 && tried->best == tried->count - 1)
        say(made, "\nIt is the largest k that was tried, so a larger one may be better.");
}

static void decide(const job *work, k_choice *made) {
    const curves *tried = made->tried;
    int64_t first = (int64_t)tried->k[0],
            fallback = work->given->k_count || work->options.max_size ? first : 1;
    made->k = tried->best < 0 ? fallback : (int64_t)tried->k[tried->best];
    say(made, "Chose k = %" PRId64 " from %" PRId64 " to %.0f", made->k, first,
        tried->k[tried->count - 1]);
    if (made->rows < work->n)
        say(made, ", on %" PRId64 " rows", made->rows);
    say(made, ".");
    if (tried->best >= 0) {
        judge(made);
    } else {
        made->clarity = "weak";
        say(made, "\nThe choice is weak: every k left the sampled rows in one cluster.");
    }
}

bool choose_k(const job *work, k_choice *made) {
    const settings *given = work->given;
    int64_t cap = work->options.max_size, least = KM_MAX(cap ? km_ceil_div(work->n, cap) : 0, 2);
    job part;
    bool done = open_excerpt(&part, work, given->k_count ? given->k : least + MOST_COUNT);
    made->tried = begin_curves(&part);
    made->rows = part.n;
    done = done && (given->k_count ? sweep_listed(&part, made->tried)
                                   : sweep_unasked(&part, made->tried, least));
    close_excerpt(&part);
    if (done)
        decide(work, made);
    return done;
}
