/* The commands that keymeans and keymeans-mpi share. */
#ifndef KEYMEANS_CLI_TOOL_H
#define KEYMEANS_CLI_TOOL_H

#include "cli/keymeans/settings.h"

enum { EXIT_USAGE = 2 };

typedef struct program {
    const char *name;
    unsigned commands;                 /* the command_id bits that it offers */
    bool speaks;                       /* of many ranks, only the first prints */
    bool (*join)(km_options *options); /* fills in the ranks; NULL for one process */
} program;

/* Gives the exit code. */
int run_tool(const program *self, int argc, char **argv);

/* On many ranks, each command gives the same answer and the same error on all. */
bool run_fit(const settings *given, km_io_error *error);
bool run_predict(const settings *given, km_io_error *error);
bool run_sweep(const settings *given, km_io_error *error);
bool run_generate(const settings *given, km_io_error *error);
bool run_grade(const settings *given, km_io_error *error);
bool run_info(const settings *given, km_io_error *error);

/* Zeroed memory, rounded up to whole 8-byte words. Without it the program ends, so call it before
 * an output is opened. */
void *allocate(int64_t count, size_t size) __attribute__((returns_nonnull, malloc));

/* Gives the result of another allocation, or ends the program likewise when that is NULL. */
void *needed(void *memory) __attribute__((returns_nonnull));

static inline const char *plural(int64_t count) {
    return count == 1 ? "" : "s";
}

#endif
