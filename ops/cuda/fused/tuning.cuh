// The fused engine's tile sizes and dispatch thresholds, all chosen on an H100 80 GB.
#pragma once

#include <cstdint>

namespace km::tuning {

// ---- The loop in one launch (small_loop.cu) ----
constexpr int loop_threads = 512;
constexpr int loop_most_d = 64;           // a point stays in registers
constexpr int loop_most_cells = 4096;     // k * d, since every block updates every centroid
constexpr int64_t loop_most_work = 5e7;   // n * k * d; past it the tensor cores win
constexpr int64_t loop_most_values = 8e6; // n * d; past it the points fall out of the L2 cache

// ---- Spatial tiles (spatial.cu) ----
constexpr int spatial_most_d = 4;
constexpr int spatial_least_k = 129; // with fewer, the tensor cores are faster

// ---- Centroids and sums in shared memory (resident.cu) ----
constexpr int resident_threads = 512;
constexpr int64_t resident_most_scores = 1e10; // a launch: 5 ms, well within a display's watchdog

// ---- The tensor-core filter ----
constexpr int skipping_least_k = 1024;  // from here, most cells improve no row of a warp
constexpr int hopper_least_k = 129;     // wgmma takes 256 centroids at a time
constexpr int hopper_least_slabs = 2;   // with fewer, reading the scores is all the work
constexpr int hopper_wide_least_k = 65; // past one cell, mma reads wide rows twice
constexpr int hopper_wide_least_slabs = 8;
constexpr int hopper_skipping_least_k = 8192;  // from here, most tiles improve no row of a warp
constexpr int hopper_stages = 9;               // slabs in flight, of 24 KB each
constexpr int64_t spare_list_bytes = 32 << 20; // for longer candidate lists, when memory is free

// ---- The leading axes (axes.cu) ----
constexpr int axes_least_k = 4096, axes_least_slabs = 3, axes_most_d = 2048;
constexpr double axes_least_work = 0x1p40;        // n * k * d, for a loop
constexpr double axes_least_single_work = 0x1p45; // and for one pass
constexpr double axes_most_share = 1. / 3;        // of the axes, over which the centroids spread
constexpr int axes_trial_rows = 8192;
constexpr int axes_list_slots = 12;
constexpr double axes_least_cost_slabs = 1.5; // under it, reading the scores is all the work
constexpr double scores_a_distance = 350;     // that take the time of one exact distance
constexpr double axes_most_cost = 0.8;        // in passes of the whole filter

// ---- The m nearest (nearest.cu) ----
constexpr int few_least_k_each = 8;      // centroids for each of the m, under which no filter pays
constexpr int few_one_pass_k_each = 256; // and under which a second pass pays, for m over 8
constexpr int few_least_slots = 40;      // a thread's list holds this many cells,
constexpr int few_slots_a_depth = 6;     // and this many more for every 4 of the m

// ---- Settling and moving (settle.cu) ----
constexpr int settle_rows = 3072; // the most that a block takes
constexpr int settle_blocks = 4;  // on a multiprocessor

// ---- k-means++ with no filter (seeding.cu) ----
constexpr int unfiltered_most_trials = 3;
constexpr int unfiltered_most_rounds = 4; // more repay packing the points

// ---- k-means++ on long rows (heads.cuh) ----
constexpr int heads_least_slabs = 8;
constexpr int head_slabs = 2; // between two looks at whether a row is done

// ---- Growing (../extras/meet.cu) ----
constexpr int grow_blocks = 3;            // on a multiprocessor
constexpr int grow_tile_bytes = 72 << 10; // so that those fit

constexpr int queued_iterations = 16; // between looks at the stop flag

} // namespace km::tuning
