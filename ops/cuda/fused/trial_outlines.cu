#include "ops/cuda/fused/trial_outlines.cuh"

#include "ops/cuda/fused/tuning.cuh"

namespace km {

void next_outlines(km_model *model, frame space, packed_points points, int64_t n, int &tried,
                   trial_outlines &own) {
    km_workspace *ws = model->ws;
    int slabs = code_slabs_for(model->d);
    int64_t wanted = n * (slabs * code_slab_width + 8) + (64 << 20);
    own.form = {};
    if (tried == 2 || (!own.rows.chunks && ws->device->available(ws, wanted) < wanted))
        return;
    rotation turn = {};
    if (!own.rows.chunks) {
        own.rows = allocate_outlines(model, n, slabs);
        own.trials = allocate_packed_centroids(model, 1);
        turn = allocate_rotation(model);
    }
    km_mark mark = km_take_mark(ws);
    spread seen = {};
    if (seen.measure(model, points, n, points, 0)) {
        bool rotates =
            turn.bounds && (outlines_wish().empty() ? seen.is_narrow() : outlines_wish() == "axes");
        if (rotates)
            seen.find_rotation(ws, turn);
        own.form = {rotates ? turn : rotation{}, rotates ? (slabs + 1) / 2 : slabs,
                    seen.gain(rotates), space, 0};
        outline_rows(model, own.form, points, n, own.rows);
        tried = rotates ? 1 : 2;
    }
    km_release(ws, mark);
}

} // namespace km
