// The fused engine's tile sizes and dispatch thresholds, chosen on an H100 80 GB unless said.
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

// ---- Repeated rows (repeats.cu) ----
constexpr int repeats_least_n = 1 << 18; // under it, latency is all
constexpr int repeats_least_copies = 8;  // of a row, on average

// ---- Centroids and sums in shared memory (resident.cu) ----
constexpr int resident_threads = 512;
constexpr int64_t resident_most_scores = 1e10; // a launch: 5 ms, well within a display's watchdog

// ---- The tensor-core filter ----
constexpr int skipping_least_k = 1024;  // from here, most cells improve no row of a warp
constexpr int hopper_least_k = 129;     // wgmma takes 128 or 256 centroids at a time
constexpr int hopper_least_slabs = 2;   // with fewer, reading the scores is all the work
constexpr int hopper_wide_least_k = 65; // past one cell, mma reads wide rows twice
constexpr int hopper_wide_least_slabs = 8;
constexpr int hopper_skipping_from = 2048; // later centroids seldom improve any row of a warp
constexpr int hopper_stages = 9;           // slabs in flight, of 24 KB each
constexpr int staged_least_slabs = 6;      // with fewer, the L1 cache serves as well
constexpr int staged_slabs = 3; // in flight, of 16 KB each, so that two blocks fit in 100 KB
constexpr int64_t spare_list_bytes = 32 << 20; // for longer candidate lists, when memory is free

// ---- Short rows on Hopper (filter_held.cu) ----
constexpr int held_most_slabs = 4, held_most_code_slabs = 8; // that fit in registers
constexpr int held_rows = 192; // of a block, unless there are registers for 256
constexpr int held_stages = 4; // steps in flight, where they fit
constexpr int64_t crosswise_least_scores = 1 << 25;        // n * k, for a loop
constexpr int64_t crosswise_least_single_scores = 1 << 29; // and for one pass
constexpr int trial_rows = 8192;
constexpr int crosswise_retrial = 2;        // the pass that tries again
constexpr double crosswise_most_cost = 0.1; // of its false candidates, in passes of the filter

// ---- 8-bit products for rows of bytes (byte_filter.cu) ----
constexpr int bytes_least_k = 512;
constexpr int64_t bytes_least_scores = 1 << 29; // n * k, to repay the trials
constexpr int bytes_retrial = 16;               // the pass of the last trial
constexpr double scores_a_refinement = 150;     // that take the time of one distance in fine steps
constexpr double bytes_most_cost = 0.3;         // of those, in passes of the float16 filter
constexpr int refine_blocks = 4;                // on a multiprocessor

// ---- Outlines (outline_filter.cu), on an H200 ----
constexpr int outlines_least_k = 4096, outlines_least_slabs = 3, outlines_most_d = 2048;
constexpr double outlines_least_work = 0x1p39;          // n * k * d, for a loop
constexpr double outlines_least_single_work = 0x1.8p40; // and for one pass
constexpr double outlines_deviations = 2.9;             // past which a coordinate is clamped
constexpr int outlines_trial_rows = 8192;
constexpr int outlines_list_slots = 12;
constexpr int outlines_least_cost_slabs = 2; // under it, reading the scores is all the work
constexpr double scores_a_distance = 350;    // that take the time of one exact distance
constexpr double outlines_most_cost = 0.85;  // in passes of the whole filter
constexpr double axes_most_share = 1. / 3;   // of the axes, over which the centroids spread
constexpr double axes_mixed_share = 0.75;    // of the spread, that the mixed axes are taken to hold

// ---- The m nearest (nearest.cu) ----
constexpr int few_least_k_each = 8;      // centroids for each of the m, under which no filter pays
constexpr int few_one_pass_k_each = 256; // and under which a second pass pays, for m over 8
constexpr int few_least_slots = 40;      // a thread's list holds this many cells,
constexpr int few_slots_a_depth = 6;     // and this many more for every 4 of the m
constexpr int few_crosswise_depth = 2;   // with more, or
constexpr int few_crosswise_least_k = 8192; // under this, too many crossings are false

// ---- Settling and moving (settle.cu) ----
constexpr int settle_rows = 3072;      // the most that a block takes
constexpr int settle_blocks = 4;       // on a multiprocessor
constexpr int crowd_least_entries = 7; // of a row's lists, from which float32 goes first

// ---- Bins for the moves (move_bins.cu) ----
constexpr int bins_least_d = 64, bins_least_k = 256;
constexpr int64_t bins_least_values = 1 << 24; // n * d, to repay a launch
constexpr int bins_long_run = 8;               // of a block's events, which it adds up itself

// ---- k-means++ with no filter (seeding.cu) ----
constexpr int unfiltered_most_trials = 3;
constexpr int unfiltered_most_rounds = 4; // more repay packing the points

// ---- k-means++ on outlines (seeding.cu), on an H200 ----
constexpr int seeding_outlines_least_d = 192;
constexpr int64_t seeding_outlines_least_values = 1 << 26; // n * d; under it, latency is all
constexpr int seeding_outlines_from = 128, seeding_probation = 32; // rounds
constexpr double seeding_most_in_vain = 0.3;      // exact distances, for each row and round
constexpr double seeding_most_on_probation = 0.5; // since they get fewer as the rounds go by

// ---- Growing (../extras/meet.cu) ----
constexpr int grow_blocks = 3;            // on a multiprocessor
constexpr int grow_tile_bytes = 72 << 10; // so that those fit

// Between looks at the stop flag. Refills come early and in runs, and each empties the queue.
constexpr int queued_iterations = 16, queued_near_refill = 2;

} // namespace km::tuning
