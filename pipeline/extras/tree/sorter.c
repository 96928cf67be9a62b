#include "pipeline/extras/tree/sorter.h"

#include "pipeline/extras/subset.h"
#include "pipeline/extras/train.h"
#include "pipeline/options.h"
#include "pipeline/score.h"

km_tree km_read_tree(km_job *job, const km_request *request) {
    km_tree tree = {0};
    km_read_struct(job->ws, "tree", request->tree, offsetof(km_tree, start_data) + sizeof(void *),
                   &tree, sizeof tree);
    km_require_pointer(job->ws, "the tree's nodes", tree.nodes);
    if (request->k > 1)
        km_require_pointer(job->ws, "the tree's halves", tree.halves);
    return tree;
}

bool km_open_sorter(km_sorter *sorter, km_job *job, const km_request *request, bool drops_columns) {
    km_workspace *ws = job->ws;
    int64_t n = request->points.n;
    if (job->options.ranks > 1)
        km_fail(ws, KM_ERROR_ARGUMENT, "a tree is for one process, and there are %d ranks",
                job->options.ranks);
    sorter->job = km_job_alone(job);
    sorter->job.options.algorithm = KM_ALGORITHM_LLOYD;
    sorter->job.options.progress = NULL;
    km_demand demand = km_training_demand(&sorter->job, 2);
    demand.centroids += request->k;
    demand.other_rows = n;
    demand.drops_columns = drops_columns;
    if (!km_ok(ws) || !km_data_open(&sorter->data, &sorter->job, &request->points, demand))
        return false;
    sorter->list = km_alloc_host(ws, n * (int64_t)sizeof(int64_t));
    sorter->spare = km_alloc_host(ws, n * (int64_t)sizeof(int64_t));
    sorter->sides = km_alloc_host(ws, n * (int64_t)sizeof(int32_t));
    sorter->labels = km_alloc_host(ws, n * (int64_t)sizeof(int32_t));
    for (int64_t row = 0; sorter->list && row < n; row++)
        sorter->list[row] = row;
    return km_ok(ws);
}

km_data *km_open_span(km_sorter *sorter, km_span span) {
    if (span.count == sorter->data.total)
        return &sorter->data;
    bool opened =
        km_open_subset(&sorter->subset, &sorter->job, &sorter->data, sorter->list + span.begin,
                       span.count, NULL, km_training_demand(&sorter->job, 2));
    return opened ? &sorter->subset : NULL;
}

void km_divide_span(km_sorter *sorter, km_span span, km_data *rows, km_span halves[2]) {
    km_workspace *ws = sorter->job.ws;
    km_export_column(rows, KM_LABELS, sorter->sides);
    ws->device->wait(ws, 0);
    int64_t *list = sorter->list + span.begin, first = 0, second = 0;
    for (int64_t i = 0; i < span.count; i++) { /* with no branch, which would be a coin toss */
        int64_t row = list[i], goes_second = sorter->sides[i] != 0;
        list[first] = sorter->spare[second] = row;
        first += 1 - goes_second;
        second += goes_second;
    }
    memcpy(list + first, sorter->spare, (size_t)second * sizeof *list);
    halves[0] = (km_span){span.begin, first};
    halves[1] = (km_span){span.begin + first, second};
}

void km_label_span(km_sorter *sorter, km_span span, int32_t label) {
    for (int64_t i = span.begin; i < span.begin + span.count; i++)
        sorter->labels[sorter->list[i]] = label;
}

void km_report_leaves(km_sorter *sorter, const km_request *request, void *leaves) {
    km_data *data = &sorter->data;
    km_workspace *ws = sorter->job.ws;
    const km_data_column *column = &data->columns[KM_LABELS];
    int64_t resident = data->resident_rows;
    km_copy(ws, column->resident, sorter->labels, resident * column->bytes);
    if (column->host)
        memcpy(column->host, sorter->labels + resident,
               (size_t)((data->total - resident) * column->bytes));
    km_model model = km_new_model(data, request->k);
    model.centroids = leaves;
    km_report_clusters(data, request, km_measure(data, &model));
}
