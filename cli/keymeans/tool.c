#include "cli/keymeans/tool.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "cli/keymeans/progress.h"
#include "io/output.h"

typedef struct command {
    command_id id;
    const char *name, *arguments, *purpose;
    bool (*run)(const settings *given, km_io_error *error);
} command;

static const command commands[] = {
    {FIT, "fit", "FILE... [-k K]", "Cluster a table's rows, or a picture's colours", run_fit},
    {PREDICT, "predict", "FILE... --model FILE", "Label rows by a saved model", run_predict},
    {SWEEP, "sweep", "FILE... -k 2..12", "Compare numbers of clusters", run_sweep},
    {GENERATE, "generate", "[FILE]", "Make Gaussian blobs", run_generate},
    {GRADE, "grade", "FILE", "Check what the lab's kmeans printed", run_grade},
    {INFO, "info", "", "List the devices and engines", run_info},
};

enum { COMMAND_COUNT = sizeof commands / sizeof *commands };

void *allocate(int64_t count, size_t size) {
    void *memory = calloc((size_t)count + 8, size);
    if (memory)
        return memory;
    progress_clear();
    fprintf(stderr, "%s: out of memory, for %" PRId64 " values of %zu bytes\n",
            program_invocation_short_name, count, size);
    exit(EXIT_FAILURE);
}

void *needed(void *memory) {
    if (memory)
        return memory;
    progress_clear();
    fprintf(stderr, "%s: out of memory\n", program_invocation_short_name);
    exit(EXIT_FAILURE);
}

static void print_overview(const program *self, FILE *out) {
    fprintf(out,
            "Usage: %s COMMAND [OPTIONS]\n\nExact k-means, with the same bits on every "
            "engine.\n\n",
            self->name);
    for (const command *row = commands; row < commands + COMMAND_COUNT; row++)
        if (row->id & self->commands)
            fprintf(out, "  %-8s %-21s %s\n", row->name, row->arguments, row->purpose);
    fprintf(out,
            "\nA table is delimited text, xlsx, Parquet, ARFF, libsvm, word vectors, the lab's "
            "format,\n.npy, .fvecs, .ivecs, .bvecs, PNG or JPEG, perhaps under gzip; - is standard "
            "input.\nSeveral files are the shards of one table.\n'%s COMMAND --help' lists a "
            "command's options.\n",
            self->name);
}

static int finish(const program *self, bool done, int failure, km_io_error *error) {
    progress_clear();
    if (done && (fflush(stdout) != 0 || ferror(stdout)))
        done = KM_IO_FAIL_SYSTEM(error, errno ? errno : EIO, "cannot write standard output");
    if (!done && self->speaks)
        fprintf(stderr, "%s: %s\n", self->name, error->message);
    return done ? EXIT_SUCCESS : failure;
}

static int run_command(const program *self, const command *chosen, int count, char **arguments,
                       const char **files) {
    km_io_error error = {"", 0};
    settings given = {.program = self->name, .command = chosen->id, .files = files};
    if (!parse_options(&given, count, arguments, &error) ||
        (!given.help && !check_settings(&given, &error))) {
        km_io_set_error(&error, 0, "%s (see '%s %s --help')", error.message, self->name,
                        chosen->name);
        return finish(self, false, EXIT_USAGE, &error);
    }
    if (given.help && self->speaks) {
        printf("Usage: %s %s %s [OPTIONS]\n\n%s.\n", self->name, chosen->name, chosen->arguments,
               chosen->purpose);
        print_options(chosen->id, stdout);
    }
    bool joined = !self->join || self->join(&given.library) || KM_IO_FAIL(&error, "MPI failed");
    return finish(self, joined && (given.help || chosen->run(&given, &error)), EXIT_FAILURE,
                  &error);
}

int run_tool(const program *self, int argc, char **argv) {
    km_output_guard_signals();
    const char *word = argc > 1 ? argv[1] : "";
    for (const command *row = commands; row < commands + COMMAND_COUNT; row++) {
        if (row->id & self->commands && strcmp(word, row->name) == 0) {
            const char **files = allocate(argc, sizeof *files);
            int code = run_command(self, row, argc - 1, argv + 1, files);
            free(files);
            return code;
        }
    }

    km_io_error error;
    bool version = strcmp(word, "--version") == 0;
    bool help = strcmp(word, "--help") == 0 || strcmp(word, "-h") == 0 || strcmp(word, "help") == 0;
    if (argc > 1 && !version && !help) {
        km_io_set_error(&error, 0, "there is no command \"%s\" (see '%s --help')", word,
                        self->name);
        return finish(self, false, EXIT_USAGE, &error);
    }
    if (self->speaks && version)
        printf("%s %s\n", self->name, km_version());
    else if (self->speaks)
        print_overview(self, help ? stdout : stderr);
    return argc > 1 ? finish(self, true, EXIT_FAILURE, &error) : EXIT_USAGE;
}
