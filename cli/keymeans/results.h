/* What fit and predict give: files, and a summary on standard output. */
#ifndef KEYMEANS_CLI_RESULTS_H
#define KEYMEANS_CLI_RESULTS_H

#include "cli/keymeans/findings.h"
#include "io/packed/pack.h"

/* Writes the files asked for, puts them in place once all are whole, and prints the summary of the
 * last library call. */
bool write_results(job *work, findings *found);

/* Puts the files in place once all are whole, if `done` and no input has changed. They are released
 * either way. */
bool finish_files(km_packer *files, int count, bool done, km_io_error *error);

/* A label a line, or int32 when the path ends with .npy. */
void begin_labels(FILE *out, const char *path, int64_t n);
void write_labels(FILE *out, const char *path, const int32_t *labels, int64_t count);

/* summary.c */
void print_summary(const job *work, const findings *found, FILE *out);
void print_json(const job *work, const findings *found, FILE *out);
void print_drift(const job *work, const drift *drifted, FILE *out);

/* As --algorithm has it, or NULL when none ran. */
const char *algorithm_of(const job *work);

/* Opens a JSON object with the members that describe the table. */
void begin_json(const job *work, FILE *out);

#endif
