/* What the three tools share: failing, memory, files, random numbers and the choice of engine.
 * They are short programs, so whatever goes wrong ends the program with one line. */
#pragma once

#include "core/number.h"
#include "core/random.h"
#include "io/plan.h"

#include <stdio.h>

#ifdef __CUDACC__
#define DEMO_CALLABLE __host__ __device__
#else
#define DEMO_CALLABLE
#endif

#ifdef __cplusplus
extern "C" {
#endif

/* One line on standard error, after the program's name. */
void demo_note(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* The same, then exit code 1. An unfinished output is removed. */
void demo_fail(const char *format, ...) __attribute__((format(printf, 1, 2), noreturn));

/* The same for a mistake in the command line, with exit code 2. */
void demo_fail_usage(const char *format, ...) __attribute__((format(printf, 1, 2), noreturn));

/* Zeroed memory, for free(). */
void *demo_allocate(size_t count, size_t size) __attribute__((returns_nonnull));

/* Opens an output for that content; "-" is standard output. No file is replaced before demo_commit.
 */
FILE *demo_open(const char *path, km_content content);

/* The same for a picture, or for CSV with no commas inside its cells. Under the name .tsv, the
 * commas become tabs. */
FILE *demo_create(const char *path);

/* Puts all the open outputs in place, once every one of them is whole and no input has changed. */
void demo_commit(void);

/* The numbers that km_draw gives for one key, in turn. */
typedef struct demo_random {
    uint64_t key;
    int64_t drawn;
} demo_random;

/* In [0, 1). */
static inline double demo_uniform(demo_random *random) {
    return km_draw(random->key, random->drawn++);
}

typedef enum demo_target { DEMO_REFERENCE, DEMO_THRUST_CPU, DEMO_THRUST_CUDA } demo_target;

/* Whether this build, on this machine, can run it. */
bool demo_can_run(demo_target target);

#ifdef DEMO_HAVE_CPU
#define DEMO_ON_CPU(name) &name##_on_cpu
#else
#define DEMO_ON_CPU(name) NULL
#endif
#ifdef DEMO_HAVE_CUDA
#define DEMO_ON_CUDA(name) &name##_on_cuda
#else
#define DEMO_ON_CUDA(name) NULL
#endif

/* The contents of an array of a tool's engines, to be indexed by a target that can run. */
#define DEMO_ENGINES(name)                                                                         \
    { &name##_reference, DEMO_ON_CPU(name), DEMO_ON_CUDA(name) }

#ifdef __cplusplus
}
#endif
