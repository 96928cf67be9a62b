#include "io/watch.h"

#include <stdlib.h>

#include "io/file.h"
#include "io/paths.h"

typedef struct input {
    const char *path;
    struct stat status;
    struct input *earlier;
} input;

/* A signal handler may walk the list at any time, so an input joins it only when it is whole. */
static input *_Atomic watched;

void km_watch_input(const char *path) {
    struct stat status;
    input *added =
        km_stat_input(path, &status) && S_ISREG(status.st_mode) ? malloc(sizeof *added) : NULL;
    if (added) {
        *added = (input){path, status, watched};
        watched = added;
    }
}

/* By the time of the last change of status, which unlike that of the contents cannot be set back.
 */
static bool is_unchanged(const struct stat *then, const struct stat *now) {
    return now->st_dev == then->st_dev && now->st_ino == then->st_ino &&
           now->st_size == then->st_size && now->st_ctim.tv_sec == then->st_ctim.tv_sec &&
           now->st_ctim.tv_nsec == then->st_ctim.tv_nsec;
}

const char *km_changed_input(void) {
    for (const input *file = watched; file; file = file->earlier) {
        struct stat now;
        if (!km_stat_input(file->path, &now) || !is_unchanged(&file->status, &now))
            return km_file_name(file->path);
    }
    return NULL;
}

bool km_inputs_unchanged(km_io_error *error) {
    const char *name = km_changed_input();
    return !name || KM_IO_FAIL(error, "%s" KM_CHANGED, name);
}
