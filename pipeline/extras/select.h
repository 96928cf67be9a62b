/* The rows with the least keys, over all chunks and ranks. */
#ifndef KM_PIPELINE_EXTRAS_SELECT_H
#define KM_PIPELINE_EXTRAS_SELECT_H

#include "core/queries.h"
#include "pipeline/data.h"

/* Writes up to `most` row numbers on every rank, by rising km_key and then by row, and returns how
 * many. */
int64_t km_select_rows(km_data *data, const km_ranking *ranking, int64_t most, int64_t *rows);

#endif
