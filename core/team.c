#define _GNU_SOURCE
#include "core/team.h"

#include <fenv.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#ifdef _OPENMP
#include <omp.h>
#endif

/* Waking a thread costs tens of microseconds, so one that waits looks out for this long first. */
enum { HELPER_PATIENCE_NS = 1000000, CALLER_PATIENCE_NS = 100000, ONE_PIECE = 2 * KM_MOST_THREADS };

typedef struct member {
    struct team *team;
    pthread_t thread;
    sem_t bell;
    atomic_bool asleep;
} member;

/* One caller has it at a time. A claim is one change of `offer`, and keeps the job from ending. */
typedef struct team {
    _Atomic int64_t offer; /* ONE_PIECE for each unclaimed piece, plus the members that may claim */
    _Atomic int64_t unfinished;
    int64_t pieces;
    km_piece_fn *work;
    void *state;
    atomic_bool disbanded;
    int size;
    struct team *next_idle;
    member members[KM_MOST_THREADS];
} team;

static pthread_mutex_t idle_lock = PTHREAD_MUTEX_INITIALIZER;
static team *idle;

static int64_t nanoseconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * INT64_C(1000000000) + now.tv_nsec;
}

static bool may_claim(int64_t offer, int number) {
    return offer >= ONE_PIECE && number < offer % ONE_PIECE;
}

static bool may_go_on(team *t, int number) {
    return number ? may_claim(t->offer, number) || t->disbanded : !t->unfinished;
}

/* A helper offers its core to any other thread each time that it looks. */
static void await(team *t, int number) {
    int64_t until = nanoseconds() + (number ? HELPER_PATIENCE_NS : CALLER_PATIENCE_NS);
    while (!may_go_on(t, number)) {
        if (nanoseconds() > until) {
            t->members[number].asleep = true;
            if (!may_go_on(t, number))
                sem_wait(&t->members[number].bell);
        } else if (number) {
            sched_yield();
        }
    }
}

static void wake(member *m) {
    if (m->asleep && atomic_exchange(&m->asleep, false))
        sem_post(&m->bell);
}

static void take_pieces(team *t, int number) {
    int64_t done = 0;
    for (int64_t offer = t->offer; may_claim(offer, number); offer = t->offer) {
        if (atomic_compare_exchange_weak(&t->offer, &offer, offer - ONE_PIECE)) {
            t->work(t->state, t->pieces - offer / ONE_PIECE, number);
            done++;
        }
    }
    if (done && atomic_fetch_sub(&t->unfinished, done) == done && number)
        wake(&t->members[0]);
}

/* With OMP_PROC_BIND, OpenMP ties the caller to the first of its places. Helpers get them all. */
static bool find_cores(cpu_set_t *cores) {
    bool found = sched_getaffinity(0, sizeof *cores, cores) == 0;
#ifdef _OPENMP
    for (int place = 0, ids[CPU_SETSIZE]; found && place < omp_get_num_places(); place++) {
        omp_get_place_proc_ids(place, ids);
        for (int i = 0; i < omp_get_place_num_procs(place); i++)
            CPU_SET(ids[i], cores);
    }
#endif
    return found;
}

int km_team_cores(int64_t *marks) {
    cpu_set_t cores;
    if (!find_cores(&cores))
        return (int)sysconf(_SC_NPROCESSORS_ONLN);
    for (int core = 0; marks && core < KM_MOST_THREADS; core++)
        marks[core] = CPU_ISSET(core, &cores) != 0;
    return CPU_COUNT(&cores);
}

static void *help(void *own) {
    team *t = ((member *)own)->team;
    int number = (int)((member *)own - t->members);
    cpu_set_t cores;
    if (find_cores(&cores))
        sched_setaffinity(0, sizeof cores, &cores);
    fesetenv(FE_DFL_ENV);
    for (; !t->disbanded; await(t, number))
        take_pieces(t, number);
    return NULL;
}

/* As far as threads can be had. They leave the program's signals to its own threads. */
static void grow(team *t, int size) {
    sigset_t blocked, before;
    sigfillset(&blocked);
    sigdelset(&blocked, SIGBUS);
    sigdelset(&blocked, SIGSEGV);
    pthread_sigmask(SIG_BLOCK, &blocked, &before);
    for (member *m = &t->members[t->size]; t->size < size; t->size++, m++) {
        m->team = t;
        sem_init(&m->bell, 0, 0);
        if (t->size && pthread_create(&m->thread, NULL, help, m) != 0)
            break;
    }
    pthread_sigmask(SIG_SETMASK, &before, NULL);
}

static team *take_team(void) {
    pthread_mutex_lock(&idle_lock);
    team *t = idle;
    idle = t ? t->next_idle : NULL;
    pthread_mutex_unlock(&idle_lock);
    return t ? t : calloc(1, sizeof *t);
}

void km_team_run(int threads, int64_t pieces, km_piece_fn *work, void *state) {
    int size = threads < KM_MOST_THREADS ? threads : KM_MOST_THREADS;
    size = size < pieces ? size : (int)pieces;
    team *t = size > 1 ? take_team() : NULL;
    if (!t) {
        for (int64_t piece = 0; piece < pieces; piece++)
            work(state, piece, 0);
        return;
    }
    if (t->size < size)
        grow(t, size);
    t->work = work;
    t->state = state;
    t->pieces = pieces;
    t->unfinished = pieces;
    t->offer = pieces * ONE_PIECE + size;
    for (int number = 1; number < size; number++)
        wake(&t->members[number]);
    take_pieces(t, 0);
    await(t, 0);

    pthread_mutex_lock(&idle_lock);
    t->next_idle = idle;
    idle = t;
    pthread_mutex_unlock(&idle_lock);
}

/* A forked child has none of the helpers, and starts its own. */
static void forget_teams(void) {
    pthread_mutex_init(&idle_lock, NULL);
    idle = NULL;
}

__attribute__((constructor)) static void watch_forks(void) {
    pthread_atfork(NULL, NULL, forget_teams);
}

/* No helper may outlive the library's code. A team that is at work at exit is left alone. */
__attribute__((destructor)) static void disband_teams(void) {
    pthread_mutex_lock(&idle_lock);
    for (team *t; (t = idle); free(t)) {
        idle = t->next_idle;
        t->disbanded = true;
        for (int number = 1; number < t->size; number++) {
            wake(&t->members[number]);
            pthread_join(t->members[number].thread, NULL);
        }
    }
    pthread_mutex_unlock(&idle_lock);
}
