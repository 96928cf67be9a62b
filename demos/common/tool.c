#include "demos/common/tool.h"

#include "io/escape.h"
#include "io/format.h"
#include "io/output.h"
#include "io/watch.h"

#include <assert.h>
#include <errno.h>
#include <stdarg.h>
#include <stdlib.h>

#ifdef DEMO_HAVE_CUDA
#include <cuda_runtime_api.h>
#endif

enum { MAX_OUTPUTS = 2 };

static km_output outputs[MAX_OUTPUTS];
static km_planned plan[MAX_OUTPUTS];
static int output_count;

static void say(const char *format, va_list arguments) {
    char line[2048];
    vsnprintf(line, sizeof line, format, arguments);
    km_make_printable(line);
    fflush(stdout);
    fprintf(stderr, "%s: %s\n", program_invocation_short_name, line);
}

/* Not exit(): its handlers would shut CUDA down under work that is still running. */
static _Noreturn void give_up(int code) {
    for (int i = 0; i < output_count; i++)
        km_output_discard(&outputs[i]);
    _Exit(code);
}

void demo_note(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    say(format, arguments);
    va_end(arguments);
}

void demo_fail(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    say(format, arguments);
    va_end(arguments);
    give_up(1);
}

void demo_fail_usage(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    say(format, arguments);
    va_end(arguments);
    fprintf(stderr, "Try %s --help.\n", program_invocation_short_name);
    give_up(2);
}

void *demo_allocate(size_t count, size_t size) {
    void *memory = calloc(count ? count : 1, size);
    if (!memory)
        demo_fail("out of memory for %zu items of %zu bytes", count, size);
    return memory;
}

FILE *demo_open(const char *path, km_content content) {
    assert(output_count < MAX_OUTPUTS);
    km_io_error error;
    plan[output_count] = (km_planned){"this command", path, content, NULL};
    if (!km_check_plan(plan, output_count + 1, NULL, 0, &error))
        demo_fail_usage("%s", error.message);
    if (!km_output_open(&outputs[output_count], path, &error))
        demo_fail("%s", error.message);
    return outputs[output_count++].stream;
}

static ssize_t write_tabs(void *out, const char *bytes, size_t size) {
    for (size_t i = 0; i < size; i++)
        fputc(bytes[i] == ',' ? '\t' : bytes[i], out);
    return (ssize_t)size;
}

FILE *demo_create(const char *path) {
    const km_ending ending = km_ending_of(path);
    FILE *out =
        demo_open(path, ending.format == KM_FORMAT_SVG ? KM_CONTENT_PICTURE : KM_CONTENT_CELLS);
    if (ending.delimiter != '\t')
        return out;
    FILE *tabs = fopencookie(out, "w", (cookie_io_functions_t){.write = write_tabs});
    if (!tabs)
        demo_fail("out of memory");
    setvbuf(tabs, NULL, _IONBF, 0); /* so that `out` has it all, and this one need not be closed */
    return tabs;
}

void demo_commit(void) {
    km_io_error error;
    if (fflush(stdout) != 0)
        demo_fail("cannot write standard output: %s", strerror(errno));
    for (int i = 0; i < output_count; i++)
        if (!km_output_close(&outputs[i], &error))
            demo_fail("%s", error.message);
    if (!km_inputs_unchanged(&error))
        demo_fail("%s", error.message);
    for (int i = 0; i < output_count; i++)
        if (!km_output_commit(&outputs[i], &error))
            demo_fail("%s", error.message);
    output_count = 0;
}

bool demo_can_run(demo_target target) {
#ifdef DEMO_HAVE_CUDA
    int count = 0;
    if (target == DEMO_THRUST_CUDA)
        return cudaGetDeviceCount(&count) == cudaSuccess && count > 0;
#endif
#ifdef DEMO_HAVE_CPU
    if (target == DEMO_THRUST_CPU)
        return true;
#endif
    return target == DEMO_REFERENCE;
}
