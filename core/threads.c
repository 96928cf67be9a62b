#include "core/threads.h"

#include "core/number.h"
#include "core/team.h"

#include <limits.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

#ifdef _OPENMP
#include <omp.h>
#endif

/* Threads past the cores gain nothing, and each costs memory. So many are given on any machine. */
enum { ALWAYS_GRANTED = 8 };

/* The number that is word `place` of a file, or 0. */
static double number_in(const char *folder, const char *name, int place) {
    char path[2 * PATH_MAX], word[64] = "";
    snprintf(path, sizeof path, "%s/%s", folder, name);
    FILE *file = fopen(path, "re");
    while (file && place >= 0 && fscanf(file, "%63s", word) == 1)
        place--;
    if (file)
        fclose(file);
    return place < 0 ? strtod(word, NULL) : 0;
}

static double quota_of(const char *group, bool unified) {
    double time = number_in(group, unified ? "cpu.max" : "cpu.cfs_quota_us", 0);
    if (time <= 0)
        return INT_MAX;
    return ceil(time / number_in(group, unified ? "cpu.max" : "cpu.cfs_period_us", unified));
}

int km_cpu_quota(const char *listing, const char *mounts) {
    double least = INT_MAX;
    FILE *file = fopen(listing, "re");
    char line[PATH_MAX], kinds[256], path[1024], group[PATH_MAX];
    while (file && fgets(line, sizeof line, file)) {
        bool unified = sscanf(line, "0::%1023[^\n]", path) == 1;
        if (!unified && (sscanf(line, "%*[^:]:%255[^:]:%1023[^\n]", kinds, path) != 2 ||
                         !(strstr(line, "cpu:/") || strstr(kinds, "cpu,"))))
            continue;
        for (char *end = path + strlen(path); end; end = strrchr(path, '/')) {
            *end = '\0';
            snprintf(group, sizeof group, "%s%s%s", mounts, unified ? "" : "/cpu", path);
            least = fmin(least, quota_of(group, unified));
        }
    }
    if (file)
        fclose(file);
    return (int)least;
}

static int quota;

static void read_quota(void) {
    quota = km_cpu_quota("/proc/self/cgroup", "/sys/fs/cgroup");
}

int km_own_quota(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, read_quota);
    return quota;
}

/* threadpoolctl and joblib limit their workers through OpenMP's setting. */
static long default_threads(void) {
#ifdef _OPENMP
    return omp_get_max_threads();
#else
    const char *setting = getenv("OMP_NUM_THREADS");
    long threads = setting ? strtol(setting, NULL, 10) : 0;
    return threads > 0 ? threads : LONG_MAX;
#endif
}

int km_host_threads(int64_t wanted) {
    int cores = (int)fmin(km_team_cores(NULL), fmin(km_own_quota(), KM_MOST_THREADS));
    return (int)(wanted ? KM_MIN(wanted, KM_MAX(cores, ALWAYS_GRANTED))
                        : KM_MIN(default_threads(), cores));
}

/* The kernel's flag for a fork with no exec since. The library may have been loaded after it. */
static bool is_forked(void) {
    enum { FORKED_WITHOUT_EXEC = 0x40 };
    char status[256] = "", flags[32];
    FILE *file = fopen("/proc/self/stat", "re");
    const char *fields = file && fgets(status, sizeof status, file) ? strrchr(status, ')') : NULL;
    if (file)
        fclose(file);
    return !fields || sscanf(fields, ") %*s %*s %*s %*s %*s %*s %31s", flags) != 1 ||
           strtoul(flags, NULL, 10) & FORKED_WITHOUT_EXEC;
}

static void *do_nothing(void *nothing) {
    return nothing;
}

int km_openmp_threads(int threads) {
    static _Thread_local int proven = 1; /* OpenMP keeps a pool for each calling thread */
    if (threads == 1 || is_forked())
        return 1;
    if (threads > proven) {
        /* A thread's stack stays until it is joined. Half of the room is left to the work. */
        pthread_t trial[2 * KM_MOST_THREADS];
        int started = 0;
        while (started < 2 * (threads - proven) &&
               pthread_create(&trial[started], NULL, do_nothing, NULL) == 0)
            started++;
        for (int t = 0; t < started; t++)
            pthread_join(trial[t], NULL);
        proven += started / 2;
    }
    return proven = KM_MIN(threads, proven);
}
