/* How many threads a call may use. */
#ifndef KM_CORE_THREADS_H
#define KM_CORE_THREADS_H

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* The threads to use when the caller asks for `wanted`. For 0, that is one for each core that the
 * process may use, or as few as OMP_NUM_THREADS or omp_set_num_threads say. */
int km_host_threads(int64_t wanted);

/* As many of those as OpenMP can safely be asked for. It ends the process when it cannot start a
 * thread, and hangs in a forked child whose parent had used it. */
int km_openmp_threads(int threads);

/* The least CPU quota, in whole cores, of the control groups that the file `listing` names and of
 * their parents, under the folder `mounts`. INT_MAX for none. */
int km_cpu_quota(const char *listing, const char *mounts);
int km_own_quota(void); /* that of this process */

#ifdef __cplusplus
}
#endif
#endif
