/* An output file that replaces its destination only once it is whole.
 *
 *     km_output out;
 *     if (!km_output_open(&out, path, error))
 *         return false;
 *     fprintf(out.stream, ...);
 *     return km_output_commit(&out, error);
 *
 * The path "-" is standard output. That, /dev/fd/N, a pipe and a device are written directly. */
#ifndef KM_IO_OUTPUT_H
#define KM_IO_OUTPUT_H

#include <stdio.h>

#include "io/error.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct km_output {
    FILE *stream;      /* write here; commit finds any failed write */
    const char *path;  /* the caller's string, for messages */
    char *destination; /* the path with its links resolved */
    char *temporary;   /* beside the destination; NULL when writing directly */
} km_output;

bool km_output_open(km_output *output, const char *path, km_io_error *error);

/* Finishes writing but leaves the destination alone, so that several files can all be whole
 * before any is committed. A failure discards the output. */
bool km_output_close(km_output *output, km_io_error *error);

/* Closes if need be, then puts the file in place. The output is released either way. */
bool km_output_commit(km_output *output, km_io_error *error);

/* Leaves the destination as it was. Safe on a zeroed, committed or discarded output. */
void km_output_discard(km_output *output);

/* Makes Ctrl-C and the other signals that end a program remove unfinished outputs first, and turns
 * the bus error of a watched input that was cut short into a message. A program calls this once, at
 * its start. A library never does. */
void km_output_guard_signals(void);

#ifdef __cplusplus
}
#endif
#endif
