// From sums to centroids, and how far they moved. An empty cluster stays where it is.
#include "ops/cuda/mailbox.cuh"
#include "ops/cuda/stages.h"
#include "ops/cuda/sums.cuh"

namespace km {
namespace {

__global__ void divide_sums(km_model model, const int64_t *sums) {
    for (int64_t i = thread_number(); i < model.k * model.d; i += thread_total())
        km_store(model.type, model.next, i, km_next_coordinate(&model, sums, i));
}

void update(km_model *model, const int64_t *sums) {
    launch(model->ws, divide_sums, striding(model->ws, model->k * model->d), *model, sums);
}

struct movement_box {
    km_exact total;
    unsigned long long greatest, empty;
};

__global__ void measure_movement(km_model model, const int64_t *sums, mailbox<movement_box> box) {
    __shared__ km_exact block_total;
    exact_adder total(block_total);
    for (int64_t c = thread_number(); c < model.k; c += thread_total()) {
        double movement = km_distance(model.type, km_centroid(&model, model.centroids, c),
                                      km_centroid(&model, model.next, c), model.d);
        total.add(movement);
        atomicMax(&box->greatest, km_bits_of(movement));
        if (!km_members(&model.layout, sums + c * model.layout.entries))
            atomicAdd(&box->empty, 1);
    }
    total.finish(&box->total);
    box.send();
}

km_step converge(km_model *model, const int64_t *sums, km_stop stop) {
    km_workspace *ws = model->ws;
    mailbox<movement_box> box(ws);
    launch(ws, measure_movement, striding(ws, model->k), *model, sums, box);
    movement_box found = receive<movement_box>(ws);
    km_exact_carry(&found.total);
    return {stop == KM_STOP_VARIANCE ? km_exact_round(&found.total) : km_double_of(found.greatest),
            int64_t(found.empty)};
}

} // namespace
} // namespace km

void km_cuda_update_stages(km_stages *stages) {
    stages->update = km::update;
    stages->converge = km::converge;
}
