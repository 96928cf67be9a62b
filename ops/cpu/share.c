#include "ops/cpu/share.h"

#include "core/team.h"

#include <sched.h>
#include <stdatomic.h>
#include <sys/mman.h>

typedef struct sharing {
    km_workspace *ws;
    workload load;
    int64_t turns;
    turn_fn *take;
    void *state;
    atomic_bool stopped, locked;
} sharing;

bool km_cpu_stopped(const turn *own) {
    if (own->member == 0 && km_interrupted(own->all->ws))
        own->all->stopped = true;
    return own->all->stopped;
}

/* Unless their length is given, turns get ever shorter, so that the threads finish together. */
static int64_t turn_start(const sharing *all, int64_t number) {
    workload load = all->load;
    if (load.length)
        return KM_MIN(number * load.length, load.count);
    double later = (double)(all->turns - number) / (double)all->turns;
    int64_t grains = km_ceil_div(load.count, load.grain);
    return KM_MIN((grains - (int64_t)((double)grains * later * later)) * load.grain, load.count);
}

static void take_turn(void *state, int64_t piece, int member) {
    sharing *all = state;
    turn own = {turn_start(all, piece), turn_start(all, piece + 1), member, all};
    if (own.begin < own.end && !km_cpu_stopped(&own))
        all->take(all->state, &own);
}

static int64_t mean_length(workload load, int64_t threads) {
    int64_t length = km_ceil_div(load.count, threads > 1 ? threads * LEAST_TURNS : 1);
    length = KM_MAX(length, LEAST_TURN_WORK / load.each);
    return KM_MAX(KM_MIN(length, MOST_TURN_WORK / load.each), load.grain);
}

void km_cpu_share(km_workspace *ws, workload load, turn_fn *take, void *state) {
    if (!km_ok(ws) || !load.count)
        return;
    double repaid = (double)load.count * (double)load.each / LEAST_THREAD_WORK;
    int64_t most = load.threads ? KM_MIN(load.threads, ws->threads) : ws->threads;
    int threads = (int)KM_MAX(KM_MIN(repaid, (double)most), 1);
    load.grain = KM_MAX(load.grain, 1);
    int64_t turns = km_ceil_div(load.count, load.length ? load.length : mean_length(load, threads));
    km_team_run(threads, turns, take_turn, &(sharing){ws, load, turns, take, state, false, false});
}

void km_cpu_lock(const turn *own) {
    enum { PATIENCE = 4096 }; /* past it, the holder has lost its core */
    for (int tries = 0; own->all->locked || atomic_exchange(&own->all->locked, true); tries++)
        if (tries >= PATIENCE)
            sched_yield();
}

void km_cpu_unlock(const turn *own) {
    atomic_store_explicit(&own->all->locked, false, memory_order_release);
}

void km_cpu_merge(const turn *own, km_exact *total, const km_exact *part) {
    km_cpu_lock(own);
    km_exact_merge(total, part);
    km_cpu_unlock(own);
}

char *km_cpu_in_huge_pages(char *memory, int64_t bytes) {
    enum { HUGE_PAGE = 2 << 20 };
    int64_t head = (int64_t)(-(uintptr_t)memory % HUGE_PAGE), pages = (bytes - head) / HUGE_PAGE;
    if (memory && pages > 0)
        madvise(memory + head, (size_t)pages * HUGE_PAGE, MADV_HUGEPAGE);
    return memory;
}

char *km_cpu_try_alloc_large(km_workspace *ws, int64_t bytes) {
    return km_cpu_in_huge_pages(km_try_alloc(ws, bytes), bytes);
}
