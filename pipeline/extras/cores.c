/* A machine's cores, shared among the processes that may run on them. */
#include "core/number.h"
#include "core/team.h"
#include "core/threads.h"

int km_cpu_threads(km_allreduce_fn allreduce, void *data) {
    int threads = km_host_threads(0);
    if (!allreduce)
        return threads;

    /* Summed, these count the processes that may use each core, and then all of them. */
    int64_t own[KM_MOST_THREADS + 1] = {[KM_MOST_THREADS] = 1}, all[KM_MOST_THREADS + 1];
    km_team_cores(own);
    memcpy(all, own, sizeof all);
    if (allreduce(all, KM_MOST_THREADS + 1, data))
        return 0;
    double share = 0, processes = (double)all[KM_MOST_THREADS];
    for (int core = 0; core < KM_MOST_THREADS; core++)
        share += own[core] ? 1 / (double)all[core] : 0;
    if (share == 0) /* the system does not say which */
        share = km_team_cores(NULL) / processes;
    share = fmin(share + 1e-6, km_own_quota() / processes); /* three thirds are a whole core */
    return (int)fmax(fmin(share, threads), 1);
}
