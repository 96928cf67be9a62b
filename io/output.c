#include "io/output.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "io/paths.h"
#include "io/watch.h"

enum { GUARDED_FILES = 64 };

/* The temporary files that a signal must remove. */
static _Atomic(char *) unfinished[GUARDED_FILES];

static void swap_unfinished(char *old_path, char *new_path) {
    for (int i = 0; i < GUARDED_FILES; i++) {
        char *expected = old_path;
        if (atomic_compare_exchange_strong(&unfinished[i], &expected, new_path))
            return;
    }
}

static void say(const char *text) {
    if (write(STDERR_FILENO, text, strlen(text)) < 0)
        return; /* there is nowhere else to say it */
}

/* Reading a mapped file past its new end raises SIGBUS, perhaps on many threads at once. */
static void explain_bus_error(void) {
    static atomic_flag explained = ATOMIC_FLAG_INIT;
    const char *name = km_changed_input();
    if (!name)
        return;
    while (atomic_flag_test_and_set(&explained))
        pause();
    say(program_invocation_short_name);
    say(": ");
    say(name);
    say(KM_CHANGED "\n");
    _exit(EXIT_FAILURE);
}

static void remove_unfinished_and_die(int number) {
    for (int i = 0; i < GUARDED_FILES; i++) {
        char *path = atomic_exchange(&unfinished[i], NULL);
        if (path)
            unlink(path);
    }
    if (number == SIGBUS)
        explain_bus_error();
    signal(number, SIG_DFL);
    raise(number);
}

void km_output_guard_signals(void) {
    static const int fatal[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGPIPE, SIGBUS};
    for (size_t i = 0; i < sizeof fatal / sizeof *fatal; i++) {
        struct sigaction action;
        if (sigaction(fatal[i], NULL, &action) != 0 || action.sa_handler == SIG_IGN)
            continue; /* as under nohup */
        action = (struct sigaction){.sa_handler = remove_unfinished_and_die};
        sigaction(fatal[i], &action, NULL);
    }
    signal(SIGXFSZ, SIG_IGN); /* a file past its size limit is then an ordinary failed write */
}

static void forget_temporary(km_output *output) {
    swap_unfinished(output->temporary, NULL);
    free(output->temporary);
    output->temporary = NULL;
}

/* Not mkstemp, whose mode 0600 would ignore the user's umask. */
static int create_temporary(km_output *output) {
    static atomic_uint serial;
    const char *slash = strrchr(output->destination, '/');
    int folder_length = slash ? (int)(slash - output->destination) + 1 : 0;
    for (;;) {
        char *name = NULL;
        if (asprintf(&name, "%.*s.keymeans-%ld-%u.tmp", folder_length, output->destination,
                     (long)getpid(), atomic_fetch_add(&serial, 1)) < 0)
            return -1;
        output->temporary = name;
        swap_unfinished(NULL, name);
        int file = open(name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
        if (file >= 0)
            return file;
        int code = errno;
        forget_temporary(output);
        errno = code;
        if (code != EEXIST)
            return -1;
    }
}

/* Takes over the descriptor, which is -1 after a failure. It keeps its place and its O_APPEND. */
static FILE *stream_of(int file) {
    FILE *stream = file < 0 ? NULL : fdopen(file, "wb");
    if (file >= 0 && !stream)
        close(file);
    return stream;
}

static FILE *open_beside(km_output *output, const struct stat *old) {
    if (old && access(output->path, W_OK) != 0)
        return NULL;
    output->destination = km_resolve_path(output->path);
    int file = output->destination ? create_temporary(output) : -1;
    if (file < 0)
        return NULL;
    if (old)
        fchmod(file, old->st_mode & 0777);
    return stream_of(file);
}

static bool fail_and_discard(km_output *output, int code, km_io_error *error) {
    const char *name = strcmp(output->path, "-") == 0 ? "standard output" : output->path;
    km_output_discard(output);
    return KM_IO_FAIL_SYSTEM(error, code ? code : EIO, "cannot write %s", name);
}

bool km_output_open(km_output *output, const char *path, km_io_error *error) {
    *output = (km_output){.path = path};
    struct stat old;
    if (!*path)
        return KM_IO_FAIL(error, "an output file needs a name");
    int descriptor = km_output_descriptor(path);
    if (descriptor == STDOUT_FILENO)
        output->stream = stdout;
    else if (descriptor >= 0)
        output->stream = stream_of(fcntl(descriptor, F_DUPFD_CLOEXEC, 0));
    else if (stat(path, &old) != 0)
        output->stream = errno == ENOENT ? open_beside(output, NULL) : NULL;
    else
        output->stream = S_ISREG(old.st_mode) ? open_beside(output, &old) : fopen(path, "wb");
    return output->stream || fail_and_discard(output, errno, error);
}

bool km_output_close(km_output *output, km_io_error *error) {
    FILE *stream = output->stream;
    if (!stream)
        return true;
    if (fflush(stream) != 0 || ferror(stream) || (output->temporary && fsync(fileno(stream)) != 0))
        return fail_and_discard(output, errno, error);
    output->stream = NULL;
    return stream == stdout || fclose(stream) == 0 || fail_and_discard(output, errno, error);
}

bool km_output_commit(km_output *output, km_io_error *error) {
    if (!km_output_close(output, error))
        return false;
    if (output->temporary) {
        if (rename(output->temporary, output->destination) != 0)
            return fail_and_discard(output, errno, error);
        forget_temporary(output);
    }
    km_output_discard(output);
    return true;
}

void km_output_discard(km_output *output) {
    if (output->stream && output->stream != stdout)
        fclose(output->stream);
    if (output->temporary) {
        unlink(output->temporary);
        forget_temporary(output);
    }
    free(output->destination);
    *output = (km_output){.path = output->path};
}
