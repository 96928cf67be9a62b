/* The host's threads. Work comes in pieces, which the caller and its helpers claim in order. The
 * caller never waits for a helper that has claimed none, so a busy machine, or a thread that cannot
 * be started, costs only that helper's share. docs/cpu.md has the design. */
#ifndef KM_CORE_TEAM_H
#define KM_CORE_TEAM_H

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define KM_MOST_THREADS 1024

/* `member` is under the call's `threads`, and no two pieces have the same one at once. The caller's
 * is 0. Any member may get all the pieces, or none, so no piece may wait for another. */
typedef void km_piece_fn(void *state, int64_t piece, int member);

/* Runs work(state, piece, member) for each piece from 0 to pieces - 1, and returns when all are
 * done. Helpers have the default floating-point environment. Calls may nest, come from several
 * threads at once, and follow a fork. */
void km_team_run(int threads, int64_t pieces, km_piece_fn *work, void *state);

/* Counts the cores that a helper may run on, and marks them in marks[KM_MOST_THREADS], if given. */
int km_team_cores(int64_t *marks);

#ifdef __cplusplus
}
#endif
#endif
