#include "ops/cuda/fused/filter_choice.cuh"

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

// Reading crosswise is faster, unless many rows have many candidates.
bool suits_crosswise(km_model *model, const filter_problem &whole, const centroid_side &side) {
    km_workspace *ws = model->ws;
    if (whole.n * model->k <
        (model->sums ? tuning::crosswise_least_scores : tuning::crosswise_least_single_scores))
        return false;
    filter_problem problem = trial_of(whole, side);
    run_filter(model, problem);
    launch(ws, count_false_candidates, {km_ceil_div(problem.n, block_size)}, problem.lists.found,
           problem.n, mailbox<unsigned long long>(ws));
    return double(receive<unsigned long long>(ws)) * tuning::scores_a_distance <
           tuning::crosswise_most_cost * double(problem.n * model->k);
}

} // namespace

void filter_choice::begin(km_model *model, const km_chunk *chunk) {
    usual_route_ = model->route;
    first_row_ = chunk->first;
    bytes_.allocate_room(model, chunk->rows);
}

void filter_choice::run(km_model *model, km_chunk *chunk, const centroid_side &side,
                        filter_problem problem) {
    passes_ += chunk->first == first_row_;
    int64_t pass = passes_ - 1;
    problem.crosswise = crosses_;
    if (outlines_.run(model, chunk, side, problem))
        return;
    if (bytes_.run(model, chunk, side, problem, pass)) {
        model->route = "bytes";
        return;
    }
    // A start has more near ties than later centroids, so a loop may try twice.
    if (!crosses_ && pass >= next_trial_ && problem.centroids.norm_terms) {
        problem.crosswise = crosses_ = wants_crosswise() || suits_crosswise(model, problem, side);
        next_trial_ = pass < tuning::crosswise_retrial ? tuning::crosswise_retrial : INT64_MAX;
    }
    model->route = usual_route_;
    run_filter(model, problem);
}

} // namespace km
