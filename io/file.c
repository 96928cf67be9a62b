#include "io/file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

const char *km_file_name(const char *path) {
    return strcmp(path, "-") == 0 ? "standard input" : path;
}

size_t km_file_mark(const km_file *file) {
    return file->size >= 3 && memcmp(file->bytes, "\xEF\xBB\xBF", 3) == 0 ? 3 : 0;
}

/* The header of a binary array has a zero byte within its first eight, yet is not all zeros. */
static bool starts_as_array(const km_file *file) {
    return memchr(file->bytes, 0, 8) && memcmp(file->bytes, "\0\0\0\0", 4) != 0;
}

/* A stream of text that will be refused for a long line need not be read to its end. */
static bool ends_in_long_line(const km_file *file) {
    size_t span = KM_MAX_LINE + 1;
    if (file->size < span || starts_as_array(file))
        return false;
    const char *tail = file->bytes + file->size - span;
    return !memchr(tail, '\n', span) && !memchr(tail, '\r', span);
}

/* Gives an errno value. */
static int read_stream(km_file *file, int descriptor) {
    for (size_t capacity = 0;;) {
        if (file->size == capacity) {
            if (ends_in_long_line(file))
                return 0;
            capacity += capacity / 2 + 65536;
            void *larger = realloc(file->buffer, capacity);
            if (!larger)
                return ENOMEM;
            file->bytes = file->buffer = larger;
        }
        ssize_t got = read(descriptor, (char *)file->buffer + file->size, capacity - file->size);
        if (got == 0)
            return 0;
        if (got > 0)
            file->size += (size_t)got;
        else if (errno != EINTR)
            return errno;
    }
}

static int take_bytes(km_file *file, int descriptor) {
    struct stat status;
    if (fstat(descriptor, &status) != 0)
        return errno;
    if (!S_ISREG(status.st_mode) || status.st_size == 0 || lseek(descriptor, 0, SEEK_CUR) != 0)
        return read_stream(file, descriptor);
    void *mapping = mmap(NULL, (size_t)status.st_size, PROT_READ, MAP_PRIVATE, descriptor, 0);
    if (mapping == MAP_FAILED)
        return errno;
    file->bytes = file->mapping = mapping;
    file->size = (size_t)status.st_size;
    return 0;
}

bool km_file_open(km_file *file, const char *path, km_io_error *error) {
    *file = (km_file){.bytes = ""};
    bool standard = strcmp(path, "-") == 0;
    int descriptor = standard ? STDIN_FILENO : open(path, O_RDONLY | O_CLOEXEC);
    int code = descriptor < 0 ? errno : take_bytes(file, descriptor);
    if (!standard && descriptor >= 0)
        close(descriptor);
    if (code == 0)
        return true;
    km_file_close(file);
    return KM_IO_FAIL_SYSTEM(error, code, "cannot read %s", km_file_name(path));
}

void km_file_close(km_file *file) {
    if (file->mapping)
        munmap(file->mapping, file->size);
    free(file->buffer);
    *file = (km_file){0};
}
