/* Where the entries of sparse rows lie, on the host and on the device. */
#ifndef KM_PIPELINE_EXTRAS_SPARSE_ENTRIES_H
#define KM_PIPELINE_EXTRAS_SPARSE_ENTRIES_H

#include "core/extras/sparse/row.h"
#include "pipeline/open.h"

typedef struct km_sparse {
    km_rows host;                    /* all of this rank's, with no weights or lengths */
    km_entries resident;             /* on the device: those of the resident rows */
    km_entries slots[KM_COPY_LANES]; /* and room for those of a streamed chunk */
    const int32_t *numbers; /* host: what each stated column became, if some were dropped */
} km_sparse;

/* Checks the caller's arrays, and describes the column of their spans. */
void km_describe_entries(km_data *data, km_data_column *spans, km_demand demand);

/* Follows the plan, and comes before the columns are allocated, since it may change that. */
void km_allocate_entries(km_data *data);

/* Those of the chunk that starts at this row, while it is on the device. */
km_entries km_entries_of(const km_data *data, int64_t row);

/* Queues the copy of n rows' entries to the device. */
void km_send_entries(km_data *data, int64_t begin, int64_t n, int lane);

#endif
