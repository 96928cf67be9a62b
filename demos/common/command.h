/* A tool's command line: a command, its files, and options of the form --name VALUE. */
#pragma once

#include "demos/common/tool.h"
#include "io/table.h"
#include "io/writer.h"

enum { DEMO_MAX_OPTIONS = 16 };

/* Options for the lists below, and their help. */
#define DEMO_ENGINE_OPTIONS "engine", "device"
#define DEMO_TABLE_OPTIONS "delimiter", "decimal", "header", "skip"
#define DEMO_SHARED_HELP                                                                           \
    "Where it runs:\n"                                                                             \
    "  --engine seq|thrust     the plain-C reference, or the Thrust pipeline [thrust]\n"           \
    "  --device auto|cpu|cuda  auto takes a GPU if there is one; OMP_NUM_THREADS sets the CPU's\n" \
    "                          threads [auto]\n"                                                   \
    "\n"                                                                                           \
    "A table is delimited text or .npy, and \"-\" is standard input or output. To override what\n" \
    "is guessed about text:\n"                                                                     \
    "  --delimiter CHAR|tab    --decimal .|,    --header auto|yes|no    --skip LINES\n"

typedef struct demo_call demo_call;

typedef struct demo_command {
    const char *name; /* NULL ends a list; "" for a program that has no commands */
    void (*run)(const demo_call *call);
    const char *operands[3];               /* their names, for messages; up to NULL */
    const char *options[DEMO_MAX_OPTIONS]; /* up to NULL; "output" is also -o */
} demo_command;

struct demo_call {
    const demo_command *command;
    char **operands;
    const char *values[DEMO_MAX_OPTIONS]; /* of the command's options; NULL when not given */
};

/* Runs the command that the arguments name, and commits its outputs. */
int demo_main(int argc, char **argv, const char *help, const demo_command *commands);

/* An option's value, or `usual` when it was not given. */
const char *demo_text(const demo_call *call, const char *name, const char *usual);
int64_t demo_whole(const demo_call *call, const char *name, int64_t usual, int64_t least,
                   int64_t most);
double demo_real(const demo_call *call, const char *name, double usual, double least, double most);
int demo_choice(const demo_call *call, const char *name, int usual, const char *const *choices);
uint64_t demo_seed(const demo_call *call);

/* What --engine and --device ask for. It can run. */
demo_target demo_chosen_target(const demo_call *call);

/* Reads a table of finite float64 values, with the command line's overrides of `options`. */
km_table demo_read(const demo_call *call, const char *path, km_table_options options);

/* The columns with these names or, from a file with no header, its only `count` columns. */
km_table demo_read_columns(const demo_call *call, const char *path, const char *const *names,
                           int count);

/* Opens a table in the format that its name asks for. `names` may be NULL. */
km_writer demo_start_table(const char *path, int64_t rows, int columns, const char *const *names);

/* Fails with the place of a cell, or of a row for column -1, and then the message. */
void demo_fail_at(const km_table *table, int64_t row, int64_t column, const char *format, ...)
    __attribute__((format(printf, 4, 5), noreturn));
