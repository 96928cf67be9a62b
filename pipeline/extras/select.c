#include "pipeline/extras/select.h"

/* The best rows so far, in order, and room for the next list. */
typedef struct shortlist {
    km_ranked *best, *more;
    int64_t count, most;
} shortlist;

static shortlist new_shortlist(km_workspace *ws, int64_t most) {
    int64_t bytes = most * (int64_t)sizeof(km_ranked);
    return (shortlist){km_alloc_host(ws, bytes), km_alloc_host(ws, bytes), 0, most};
}

/* Merges `count` entries of `more` into `best`, from the back. */
static void merge(shortlist *list, int64_t count) {
    int64_t own = list->count;
    list->count = KM_MIN(own + count, list->most);
    while (count) {
        bool ours = own && km_compare_ranked(&list->best[own - 1], &list->more[count - 1]) > 0;
        km_ranked last = ours ? list->best[--own] : list->more[--count];
        if (own + count < list->most)
            list->best[own + count] = last;
    }
}

/* One rank at a time sends its list, so the memory does not grow with the ranks. */
static shortlist merge_ranks(km_job *job, const shortlist *own) {
    shortlist all = new_shortlist(job->ws, own->most);
    const int64_t *counts = km_allgather(job, &own->count, sizeof own->count);
    for (int rank = 0; km_ok(job->ws) && rank < job->options.ranks; rank++) {
        for (int64_t i = 0; i < counts[rank]; i++)
            all.more[i] = rank == job->options.rank ? own->best[i] : (km_ranked){0, 0};
        km_allreduce(job, (int64_t *)all.more, 2 * counts[rank]);
        merge(&all, counts[rank]);
    }
    return all;
}

int64_t km_select_rows(km_data *data, const km_ranking *ranking, int64_t most, int64_t *rows) {
    km_workspace *ws = data->job->ws;
    km_mark mark = km_take_mark(ws);
    km_model model = km_bare_model(data, 0);
    shortlist list = new_shortlist(ws, most);
    int touches = KM_READS(KM_WEIGHTS) | KM_READS(KM_NEAREST);
    const km_stages *stages = &data->job->stages;
    for (km_chunk *chunk = km_first_chunk(data, touches); chunk; chunk = km_next_chunk(data)) {
        int64_t count =
            stages->select_few ? stages->select_few(&model, chunk, ranking, most, list.more) : -1;
        merge(&list, count < 0 ? stages->select(&model, chunk, ranking, most, list.more) : count);
    }
    if (data->job->options.ranks > 1)
        list = merge_ranks(data->job, &list);
    int64_t count = km_ok(ws) ? list.count : 0;
    for (int64_t i = 0; i < count; i++)
        rows[i] = list.best[i].row;
    km_release(ws, mark);
    return count;
}
