#include "io/paths.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MOST_LINKS = 40 }; /* as in Linux */

/* The path with its folder resolved, and its last name as it is. */
static bool resolve_folder(const char *path, char resolved[PATH_MAX]) {
    const char *slash = strrchr(path, '/'), *name = slash ? slash + 1 : path;
    char folder[PATH_MAX];
    snprintf(folder, sizeof folder, "%.*s.", (int)(name - path), path);
    if (!realpath(folder, resolved))
        return false;
    size_t used = strlen(resolved);
    errno = ENAMETOOLONG;
    return snprintf(resolved + used, PATH_MAX - used, "%s%s", used > 1 ? "/" : "", name) <
           (int)(PATH_MAX - used);
}

/* /dev/stdout is a link into /dev/fd, which on Linux is itself a link into /proc. */
static int descriptor_at(const char *resolved) {
    char folder[PATH_MAX];
    size_t length = resolve_folder("/dev/fd/", folder) ? strlen(folder) : 0;
    if (!length || strncmp(resolved, folder, length) != 0)
        return -1;
    char *end = NULL;
    long number = strtol(resolved + length, &end, 10);
    return end > resolved + length && !*end && number <= INT_MAX ? (int)number : -1;
}

/* Follows links as far as a name that is no link, or a descriptor. */
static bool follow(const char *path, char resolved[PATH_MAX]) {
    char target[PATH_MAX], next[2 * PATH_MAX];
    for (int links = 0; links < MOST_LINKS; links++) {
        if (!resolve_folder(path, resolved))
            return false;
        ssize_t length = readlink(resolved, target, sizeof target);
        if (length <= 0 || descriptor_at(resolved) >= 0)
            return true;
        int folder = *target == '/' ? 0 : (int)(strrchr(resolved, '/') - resolved) + 1;
        snprintf(next, sizeof next, "%.*s%.*s", folder, resolved, (int)length, target);
        path = next;
    }
    errno = ELOOP;
    return false;
}

int km_output_descriptor(const char *path) {
    char resolved[PATH_MAX];
    if (strcmp(path, "-") == 0)
        return STDOUT_FILENO;
    return follow(path, resolved) ? descriptor_at(resolved) : -1;
}

char *km_resolve_path(const char *path) {
    char resolved[PATH_MAX];
    return follow(path, resolved) ? strdup(resolved) : NULL;
}

static bool stat_or_standard(const char *path, int standard, struct stat *status) {
    return (strcmp(path, "-") == 0 ? fstat(standard, status) : stat(path, status)) == 0;
}

bool km_stat_input(const char *path, struct stat *status) {
    return stat_or_standard(path, STDIN_FILENO, status);
}

static bool is_same_file(const struct stat *a, const struct stat *b) {
    return S_ISREG(a->st_mode) && a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

bool km_output_is_input(const char *output, const char *input) {
    struct stat a, b;
    return output && input && stat_or_standard(output, STDOUT_FILENO, &a) &&
           km_stat_input(input, &b) && is_same_file(&a, &b);
}

bool km_outputs_collide(const char *one, const char *other) {
    if (!one || !other)
        return false;
    int descriptor = km_output_descriptor(one);
    if (descriptor >= 0 && descriptor == km_output_descriptor(other))
        return true;
    struct stat a, b;
    if (stat_or_standard(one, STDOUT_FILENO, &a) && stat_or_standard(other, STDOUT_FILENO, &b))
        return is_same_file(&a, &b);
    char first[PATH_MAX], second[PATH_MAX];
    return follow(one, first) && follow(other, second) && strcmp(first, second) == 0;
}
