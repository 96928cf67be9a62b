#include "io/watch.h"

#include "io/file.h"
#include "io/paths.h"

enum { MOST_INPUTS = 8 };

static struct {
    const char *path;
    struct stat status;
} watched[MOST_INPUTS];
static int watched_count;

void km_watch_input(const char *path) {
    struct stat status;
    if (watched_count < MOST_INPUTS && km_stat_input(path, &status) && S_ISREG(status.st_mode)) {
        watched[watched_count].path = path;
        watched[watched_count++].status = status;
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
    for (int i = 0; i < watched_count; i++) {
        struct stat now;
        if (!km_stat_input(watched[i].path, &now) || !is_unchanged(&watched[i].status, &now))
            return km_file_name(watched[i].path);
    }
    return NULL;
}

bool km_inputs_unchanged(km_io_error *error) {
    const char *name = km_changed_input();
    return !name || KM_IO_FAIL(error, "%s" KM_CHANGED, name);
}
