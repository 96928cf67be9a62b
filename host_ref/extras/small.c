/* A small batch on the host, where each thread is a crew of one. */
#include "core/extras/small/solve.h"
#include "core/team.h"

/* Plain loops beat the vector kernels only while a pass is shorter than its setting up. */
static double most_work(km_workspace *ws, km_small_task task, int64_t count) {
    (void)ws, (void)count;
    return task == KM_SMALL_OPTIMUM ? 0x1p15 : 0x1p12;
}

typedef struct office {
    km_desk *desks; /* one a thread */
    int64_t first;
} office;

static void solve_one(void *state, int64_t piece, int member) {
    const office *all = state;
    km_desk *desk = &all->desks[member];
    km_solve_small(desk, desk->batch.task, all->first + piece);
}

static void solve(km_workspace *ws, const km_small_batch *batch, int64_t first, int64_t end) {
    int threads = (int)KM_MIN(ws->threads, end - first);
    km_desk *desks = km_alloc_host(ws, threads * (int64_t)sizeof *desks);
    for (int member = 0; desks && member < threads; member++) {
        km_room counted = {0};
        km_lay_out_desk(&desks[member], batch, &counted);
        km_room room = {.far = km_try_alloc(ws, counted.far_bytes), .near_limit = -1};
        if (!room.far)
            return;
        km_lay_out_desk(&desks[member], batch, &room);
    }
    if (desks)
        km_team_run(threads, end - first, solve_one, &(office){desks, first});
}

const km_small_stages km_host_small_stages = {most_work, solve};
