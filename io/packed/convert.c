#include "io/packed/convert.h"

#include <errno.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

static const unsigned char script[] = {
#include "convert.py.inc"
    0};

/* The child's descriptors. */
enum { ORIGINAL, RESULT, MESSAGES, ROWS, CHANNELS };

int km_scratch_file(void) {
    return memfd_create("keymeans", MFD_CLOEXEC);
}

static const char *python(void) {
    const char *chosen = getenv("KEYMEANS_PYTHON");
    if (chosen && *chosen)
        return chosen;
    return access(KM_PYTHON, X_OK) == 0 ? KM_PYTHON : "python3";
}

static bool fill(int descriptor, const km_file *file) {
    for (size_t done = 0; file && done < file->size;) {
        ssize_t count = pwrite(descriptor, file->bytes + done, file->size - done, (off_t)done);
        if (count <= 0)
            return false;
        done += (size_t)count;
    }
    return true;
}

/* Gives an errno value. */
static int run(const km_conversion *asked, const int *channels, int *status) {
    char decimal[] = {asked->decimal, '\0'};
    const char *arguments[] = {python(),
                               "-Xutf8", /* whatever the locale */
                               "-c",
                               (const char *)script,
                               asked->task,
                               asked->format == KM_FORMAT_XLSX ? "xlsx" : "parquet",
                               asked->sheet ? asked->sheet : "",
                               decimal,
                               NULL};
    posix_spawn_file_actions_t actions;
    int code = posix_spawn_file_actions_init(&actions);
    if (code)
        return code;
    for (int i = 0; i < CHANNELS && !code; i++)
        code = channels[i] < 0 ? 0 : posix_spawn_file_actions_adddup2(&actions, channels[i], i);
    pid_t child = 0;
    if (!code)
        code = posix_spawnp(&child, *arguments, &actions, NULL, (char *const *)arguments, environ);
    posix_spawn_file_actions_destroy(&actions);
    while (!code && waitpid(child, status, 0) < 0)
        code = errno == EINTR ? 0 : errno;
    return code;
}

static bool collect(const km_conversion *asked, const int *channels, int status, km_file *result,
                    km_io_error *note) {
    char said[sizeof note->message] = "", path[64];
    ssize_t length = pread(channels[MESSAGES], said, sizeof said - 1, 0);
    if (status != 0)
        return KM_IO_FAIL(note, "%s%s", asked->name,
                          length > 0 ? said : ": the Python that converts it was stopped");
    km_io_set_error(note, 0, "%s", said);
    snprintf(path, sizeof path, "/dev/fd/%d", channels[RESULT]);
    return km_file_open(result, path, note);
}

bool km_convert(const km_conversion *asked, km_file *result, km_io_error *note) {
    int channels[CHANNELS] = {[ROWS] = asked->rows}, status = 0, code = 0;
    for (int i = 0; i < ROWS; i++)
        if ((channels[i] = km_scratch_file()) < 0)
            code = errno;
    if (!code && !fill(channels[ORIGINAL], asked->original))
        code = errno;
    bool done = !code || KM_IO_FAIL_SYSTEM(note, code, "cannot convert %s", asked->name);
    if (done && (code = run(asked, channels, &status)))
        done = KM_IO_FAIL_SYSTEM(
            note, code, "%s needs Python 3 with the package %s; cannot run %s", asked->name,
            asked->format == KM_FORMAT_XLSX ? "openpyxl" : "pyarrow", python());
    done = done && collect(asked, channels, status, result, note);
    for (int i = 0; i < ROWS; i++)
        if (channels[i] >= 0)
            close(channels[i]);
    return done;
}
