// From sums to centroids, and how far they moved. An empty cluster stays where it is.
#pragma once

#include "ops/thrust/system.hpp"

namespace km {
inline namespace KM_SYSTEM {

// One of the k * d coordinates.
struct mean_coordinate {
    km_model model;
    const int64_t *sums;
    KM_FUNCTOR double operator()(int64_t i) const { return km_next_coordinate(&model, sums, i); }
};

struct normalize_next {
    km_model model;
    const int64_t *sums;
    KM_FUNCTOR void operator()(int64_t c) const { km_normalize_next(&model, sums, c); }
};

struct movement_of {
    km_model model;
    KM_FUNCTOR double operator()(int64_t c) const {
        return km_distance(model.type, km_centroid(&model, model.centroids, c),
                           km_centroid(&model, model.next, c), model.d);
    }
};

struct step_of : movement_of {
    const int64_t *sums;
    KM_FUNCTOR km_step operator()(int64_t c) const {
        return {movement_of::operator()(c),
                km_members(&model.layout, sums + c * model.layout.entries) == 0};
    }
};

struct join_steps {
    KM_FUNCTOR km_step operator()(km_step a, km_step b) const {
        return {KM_MAX(a.movement, b.movement), a.empty + b.empty};
    }
};

} // namespace KM_SYSTEM
} // namespace km
