// Reading scores crosswise is faster, unless many rows have many candidates.
#include "ops/cuda/fused/fused.cuh"
#include "ops/cuda/fused/tuning.cuh"
#include "ops/cuda/mailbox.cuh"

namespace km {
namespace {

// Of a thread's candidates in different cells, each would be paired with all the others.
__global__ void count_false_candidates(const int32_t *found, int n,
                                       mailbox<unsigned long long> box) {
    int32_t own = thread_number() < n ? found[thread_number()] : 0;
    unsigned long long pairs = 0;
    for (int q = 0; q < 4 && own < 0; q++) {
        int length = ~own >> length_bits * q & every_centroid;
        pairs += length == every_centroid ? 0 : length * min(length - 1, 15);
    }
    pairs = warp_sum(pairs);
    if (lane_number() == 0)
        global_add(box.get(), pairs);
    box.send();
}

} // namespace

bool suits_crosswise(km_model *model, filter_problem problem) {
    km_workspace *ws = model->ws;
    if (problem.n * model->k <
        (model->sums ? tuning::crosswise_least_scores : tuning::crosswise_least_single_scores))
        return false;
    problem.n = KM_MIN(problem.n, tuning::crosswise_trial_rows);
    run_filter(model, problem);
    launch(ws, count_false_candidates, {km_ceil_div(problem.n, block_size)}, problem.lists.found,
           problem.n, mailbox<unsigned long long>(ws));
    return double(receive<unsigned long long>(ws)) * tuning::scores_a_distance <
           tuning::crosswise_most_cost * double(problem.n * model->k);
}

} // namespace km
