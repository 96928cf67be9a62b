/* Finds one list of columns' names in another, in n log n steps. */
#ifndef KM_IO_MATCH_H
#define KM_IO_MATCH_H

#include <stdbool.h>
#include <stdint.h>

/* Gives each wanted name its own place among the names, or -1. A name in its own case comes before
 * one in another, and repeated names pair up in order. False when out of memory.
 *   places  out [wanted_count] */
bool km_match_names(const char *const *wanted, int64_t wanted_count, const char *const *names,
                    int64_t count, int64_t *places);

#endif
