/* Notices an input that changes while a program runs. A mapped file is read more than once, so its
 * new rows would get the old rows' labels. For programs only: the list is the process's. */
#ifndef KM_IO_WATCH_H
#define KM_IO_WATCH_H

#include "io/error.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Call it before the file is opened. The path must stay valid. Pipes are not watched. */
void km_watch_input(const char *path);

/* The name of an input that has changed since, or NULL. Safe in a signal handler. */
const char *km_changed_input(void);

#define KM_CHANGED " changed while it was in use, so nothing was written"

bool km_inputs_unchanged(km_io_error *error);

#ifdef __cplusplus
}
#endif
#endif
