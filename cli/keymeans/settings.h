/* A command line, parsed. */
#ifndef KEYMEANS_CLI_SETTINGS_H
#define KEYMEANS_CLI_SETTINGS_H

#include "io/table.h"

/* Bits, so that an option can list the commands that take it. */
typedef enum command_id {
    FIT = 1,
    PREDICT = 2,
    SWEEP = 4,
    GENERATE = 8,
    GRADE = 16,
    INFO = 32
} command_id;

enum { MOST_SWEPT = 1000 };

typedef struct settings {
    const char *program;
    command_id command;
    const char **files; /* [file_count] the shards of one table */
    int file_count;
    const char *file; /* the first */
    bool help;

    int64_t k;              /* 0 when not given, and the largest of a list */
    int64_t ks[MOST_SWEPT]; /* for sweep, or for fit to choose from */
    int k_count;
    int64_t nearest; /* for predict; 0 when not given */
    km_options library;
    km_table_options reading;
    const char *encoding, *sheet;
    const char *start_file;
    bool standardize;

    const char *labels, *output, *model, *plot, *report;
    bool json, brief, verbose;
    bool distances; /* in the output table */

    int64_t n, d; /* for generate */
    double spread;
    const char *format;

    const char *input, *answer; /* for grade */
    double tolerance;
} settings;

/* options.c. `arguments` starts with the command's name, and `files` has room for them all. */
bool parse_options(settings *given, int count, char **arguments, km_io_error *error);
void print_options(command_id command, FILE *out);

/* checks.c: what is missing, or cannot go together. */
bool check_settings(settings *given, km_io_error *error);

enum { TABLE_FILE, LABELS_FILE, PLOT_FILE, MODEL_FILE, REPORT_FILE, OUTPUT_COUNT };

/* The path of one of those outputs, or NULL when it is not asked for. */
const char *output_path(const settings *given, int output);

/* Whether one of the output files is standard output. */
bool writes_standard_output(const settings *given);

static inline bool prints_summary(const settings *given) {
    return !given->json && !writes_standard_output(given);
}

#endif
