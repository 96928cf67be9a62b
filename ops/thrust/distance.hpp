// Functors from a row's number to something about its distances. A tie goes to the lowest index.
#pragma once

#include "ops/thrust/system.hpp"

namespace km {
inline namespace KM_SYSTEM {

struct rows_and_centroids {
    km_model model;
    km_chunk chunk;

    KM_FUNCTOR km_point point(int64_t i) const { return km_point_at(&chunk.rows, i); }
    KM_FUNCTOR double distance(int64_t i, int64_t c) const {
        return km_distance_to(point(i), km_centroid(&model, model.centroids, c), model.d);
    }
};

struct nearest_centroid : rows_and_centroids {
    KM_FUNCTOR int32_t operator()(int64_t i) const {
        return km_nearest(point(i), model.centroids, model.k, model.d).label;
    }
};

struct distance_to_own : rows_and_centroids {
    KM_FUNCTOR double operator()(int64_t i) const { return distance(i, chunk.labels[i]); }
};

// D(x)^2 once `centre` has joined the centres.
struct lowered_distance : rows_and_centroids {
    const void *centre;
    KM_FUNCTOR double operator()(int64_t i) const {
        return fmin(km_distance_to(point(i), centre, model.d), chunk.nearest[i]);
    }
};

struct length_of_row : rows_and_centroids {
    KM_FUNCTOR double operator()(int64_t i) const { return km_length(point(i), model.d); }
};

struct range_of_row : rows_and_centroids {
    KM_FUNCTOR km_range operator()(int64_t i) const { return km_range_of_point(point(i), model.d); }
};

struct store_row : rows_and_centroids {
    void *out;
    KM_FUNCTOR void operator()(int64_t i) const {
        km_read_point(point(i), model.d, km_centroid(&model, out, i));
    }
};

} // namespace KM_SYSTEM
} // namespace km
