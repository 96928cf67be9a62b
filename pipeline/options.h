/* Reading the caller's structs, which may be older and shorter than ours, and checking them. */
#ifndef KM_PIPELINE_OPTIONS_H
#define KM_PIPELINE_OPTIONS_H

#include "core/workspace.h"

/* `given` may be null. The result's ranks are usable even when the workspace gets an error. */
km_options km_read_options(km_workspace *ws, const km_options *given);

km_points km_read_points(km_workspace *ws, const km_points *given);
km_batch km_read_batch(km_workspace *ws, const km_batch *given);

/* Copies a struct that starts with its size over the defaults in `ours`. A caller built against a
 * later version is served as long as it leaves the fields that we do not know at 0. */
void km_read_struct(km_workspace *ws, const char *name, const void *given, size_t first_size,
                    void *ours, size_t our_size);

void km_require_real(km_workspace *ws, const char *name, double value, double least, double most);
void km_require_range(km_workspace *ws, const char *name, int64_t value, int64_t least,
                      int64_t most);
void km_require_pointer(km_workspace *ws, const char *name, const void *pointer);

#endif
