#include "io/packed/gzip.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <unistd.h>

#ifdef KM_HAVE_ZLIB
#define ZLIB_CONST
#include <zlib.h>

enum { GZIP_WINDOW = 16 + MAX_WBITS };

bool km_gzip_built(const char *name, km_io_error *error) {
    (void)name, (void)error;
    return true;
}

static uInt at_most_uint(size_t size) {
    return size < UINT_MAX ? (uInt)size : UINT_MAX;
}

/* Gives zlib's last status. A file may hold several members, as bgzip and cat make. */
static int inflate_all(z_stream *stream, const km_file *packed, km_file *plain) {
    const Bytef *end = (const Bytef *)packed->bytes + packed->size;
    stream->next_in = (const Bytef *)packed->bytes;
    for (size_t capacity = 0;;) {
        if (plain->size == capacity) {
            capacity += capacity / 2 + packed->size + 65536;
            void *larger = realloc(plain->buffer, capacity);
            if (!larger)
                return Z_MEM_ERROR;
            plain->bytes = plain->buffer = larger;
        }
        stream->avail_in = at_most_uint((size_t)(end - stream->next_in));
        stream->next_out = (Bytef *)plain->buffer + plain->size;
        stream->avail_out = at_most_uint(capacity - plain->size);
        int status = inflate(stream, Z_NO_FLUSH);
        plain->size = (size_t)(stream->next_out - (Bytef *)plain->buffer);
        while (status == Z_STREAM_END && stream->next_in < end && *stream->next_in == 0)
            stream->next_in++; /* padding */
        if (status == Z_STREAM_END && stream->next_in < end)
            status = inflateReset(stream);
        if (status != Z_OK)
            return status;
    }
}

bool km_gunzip(km_file *file, const char *name, km_io_error *error) {
    z_stream stream = {0};
    km_file plain = {.bytes = ""};
    int status = inflateInit2(&stream, GZIP_WINDOW);
    if (status == Z_OK)
        status = inflate_all(&stream, file, &plain);
    const char *why = stream.msg ? stream.msg : zError(status);
    inflateEnd(&stream);
    km_file_close(file);
    *file = plain;
    if (status == Z_MEM_ERROR)
        return KM_IO_FAIL_SYSTEM(error, ENOMEM, "cannot unpack %s", name);
    if (status == Z_BUF_ERROR)
        return KM_IO_FAIL(error, "%s is truncated: it ends inside its gzip data", name);
    return status == Z_STREAM_END || KM_IO_FAIL(error, "%s is damaged gzip: %s", name, why);
}

static ssize_t write_packed(void *file, const char *bytes, size_t size) {
    return (ssize_t)gzfwrite(bytes, 1, size, file);
}

static int close_packed(void *file) {
    return gzclose(file) == Z_OK ? 0 : EOF;
}

FILE *km_gzip_into(FILE *out) {
    int descriptor = fcntl(fileno(out), F_DUPFD_CLOEXEC, 0);
    gzFile file = descriptor < 0 ? NULL : gzdopen(descriptor, "wb");
    cookie_io_functions_t functions = {.write = write_packed, .close = close_packed};
    FILE *stream = file ? fopencookie(file, "w", functions) : NULL;
    if (file && !stream)
        gzclose(file);
    else if (descriptor >= 0 && !file)
        close(descriptor);
    return stream;
}

#else

bool km_gzip_built(const char *name, km_io_error *error) {
    return KM_IO_FAIL(error,
                      "%s needs gzip, and this keymeans was built without zlib; install zlib1g-dev "
                      "or your system's equivalent, and build it again",
                      name);
}

bool km_gunzip(km_file *file, const char *name, km_io_error *error) {
    (void)file;
    return km_gzip_built(name, error);
}

FILE *km_gzip_into(FILE *out) {
    (void)out;
    errno = ENOTSUP;
    return NULL;
}

#endif
