/* The rows on their way down a tree. Those of a node lie together in one list, in rising order. */
#ifndef KM_PIPELINE_EXTRAS_TREE_SORTER_H
#define KM_PIPELINE_EXTRAS_TREE_SORTER_H

#include "pipeline/tasks.h"

typedef struct km_span {
    int64_t begin, count;
} km_span;

typedef struct km_sorter {
    km_job job; /* a split's: Lloyd's loop, with no progress of its own */
    km_data data;
    km_data subset;        /* of the span that was last opened */
    int64_t *list, *spare; /* [n], on the host like the next two */
    int32_t *sides;        /* [n] */
    int32_t *labels;       /* [n] by row */
} km_sorter;

/* The request's tree, with its pointers checked. */
km_tree km_read_tree(km_job *job, const km_request *request);

/* Opens the request's points. The span of the root is all n. False on failure. */
bool km_open_sorter(km_sorter *sorter, km_job *job, const km_request *request, bool drops_columns);

/* The span's rows, until an earlier mark is released. Null on failure. */
km_data *km_open_span(km_sorter *sorter, km_span span);

/* Divides a span by the labels, 0 and 1, that its open rows have. */
void km_divide_span(km_sorter *sorter, km_span span, km_data *rows, km_span halves[2]);

void km_label_span(km_sorter *sorter, km_span span, int32_t label);

/* Measures each labelled row against its own of leaves[k][d], on the device, and reports. */
void km_report_leaves(km_sorter *sorter, const km_request *request, void *leaves);

#endif
