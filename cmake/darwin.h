/* The calls of GNU's C library that keymeans uses, on macOS. */
#ifndef KM_CMAKE_DARWIN_H
#define KM_CMAKE_DARWIN_H

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <xlocale.h>

#ifndef __cplusplus
#include <crt_externs.h>
#include <fcntl.h>
#include <pthread.h>
#include <semaphore.h>
#include <sys/resource.h>
#include <unistd.h>

#define environ (*_NSGetEnviron())
#define program_invocation_short_name getprogname()
#define st_ctim st_ctimespec
#define fputc_unlocked putc_unlocked
#define fputs_unlocked fputs
#define fwrite_unlocked fwrite
#define MADV_HUGEPAGE MADV_NORMAL

/* ---- Strings and sorting ---- */

#define mempcpy km_mempcpy
static inline void *mempcpy(void *to, const void *from, size_t size) {
    return (char *)memcpy(to, from, size) + size;
}

#define memrchr km_memrchr
static inline void *memrchr(const void *bytes, int byte, size_t size) {
    while (size--)
        if (((const unsigned char *)bytes)[size] == (unsigned char)byte)
            return (char *)bytes + size;
    return NULL;
}

#define strchrnul km_strchrnul
static inline char *strchrnul(const char *text, int byte) {
    return (char *)text + strcspn(text, (char[]){(char)byte, '\0'});
}

typedef struct km_sort_order {
    int (*compare)(const void *, const void *, void *);
    void *state;
} km_sort_order;

static inline int km_in_sort_order(void *how, const void *a, const void *b) {
    return ((km_sort_order *)how)->compare(a, b, ((km_sort_order *)how)->state);
}

#define qsort_r(items, count, size, compare, state)                                                \
    qsort_r(items, count, size, &(km_sort_order){compare, state}, km_in_sort_order)

/* ---- Files ---- */

#define MFD_CLOEXEC FD_CLOEXEC
static inline int memfd_create(const char *name, int flags) {
    (void)name;
    FILE *file = tmpfile();
    if (!file)
        return -1;
    int descriptor = fcntl(fileno(file), flags ? F_DUPFD_CLOEXEC : F_DUPFD, 0);
    fclose(file);
    return descriptor;
}

/* For writing only. */
typedef struct cookie_io_functions_t {
    ssize_t (*write)(void *cookie, const char *bytes, size_t size);
    int (*close)(void *cookie);
    void *cookie;
} cookie_io_functions_t;

static inline int km_write_cookie(void *own, const char *bytes, int size) {
    cookie_io_functions_t *stream = own;
    ssize_t written = stream->write(stream->cookie, bytes, (size_t)size);
    return written ? (int)written : -1;
}

static inline int km_close_cookie(void *own) {
    cookie_io_functions_t stream = *(cookie_io_functions_t *)own;
    free(own);
    return stream.close ? stream.close(stream.cookie) : 0;
}

static inline FILE *fopencookie(void *cookie, const char *mode, cookie_io_functions_t functions) {
    (void)mode;
    cookie_io_functions_t *own = malloc(sizeof *own);
    FILE *stream = own ? funopen(own, NULL, km_write_cookie, NULL, km_close_cookie) : NULL;
    if (stream)
        *own = (cookie_io_functions_t){functions.write, functions.close, cookie};
    else
        free(own);
    return stream;
}

/* ---- Processes and threads ---- */

static inline int km_getrusage(int who, struct rusage *usage) {
    int result = getrusage(who, usage);
    usage->ru_maxrss /= 1024; /* from bytes */
    return result;
}
#define getrusage km_getrusage

/* A process cannot be tied to cores, so callers take their path for an unknown set. */
typedef int cpu_set_t;
#define CPU_SETSIZE 1024
#define CPU_SET(core, set) ((void)(core), (void)(set))
#define CPU_ISSET(core, set) 0
#define CPU_COUNT(set) 0
#define sched_getaffinity(process, size, set) (*(set) = -1)
#define sched_setaffinity(process, size, set) ((void)(set))

/* The system declares unnamed semaphores, and refuses to make one. */
#define sem_t km_semaphore
typedef struct km_semaphore {
    pthread_mutex_t lock;
    pthread_cond_t posted;
    unsigned count;
} km_semaphore;

#define sem_init km_sem_init
static inline int sem_init(sem_t *semaphore, int shared, unsigned count) {
    *semaphore = (sem_t){PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER, count};
    return shared ? -1 : 0;
}

#define sem_post km_sem_post
static inline int sem_post(sem_t *semaphore) {
    pthread_mutex_lock(&semaphore->lock);
    semaphore->count++;
    pthread_cond_signal(&semaphore->posted);
    return pthread_mutex_unlock(&semaphore->lock);
}

#define sem_wait km_sem_wait
static inline int sem_wait(sem_t *semaphore) {
    pthread_mutex_lock(&semaphore->lock);
    while (!semaphore->count)
        pthread_cond_wait(&semaphore->posted, &semaphore->lock);
    semaphore->count--;
    return pthread_mutex_unlock(&semaphore->lock);
}

#endif
#endif
