// Greedy k-means++ in one cooperative launch. A round is one pass over the packed points, in which
// the tensor cores score every trial at once and the contract's distance is taken only where a
// trial may lower D(x)^2. Then the first block picks the winner and draws the next trials.
//
// Its sums are float64, with a bound on their error. A round that the bound leaves in doubt, as an
// exact tie does, goes back to the pipeline's exact sums.
#include "ops/cuda/fused/distance.cuh"
#include "ops/cuda/fused/fused.cuh"
#include "ops/cuda/fused/trial_outlines.cuh"
#include "ops/cuda/fused/tuning.cuh"

#include <cooperative_groups.h>

namespace km {
namespace {

constexpr int threads = 1024, warps = threads / warp_size;
constexpr int most_trials = 16;

// Over a run of rows: what each trial would take off the total of weight * D(x)^2, then that total.
struct run_sums {
    double gain[most_trials], total;

    __device__ double total_after(int winner) const {
        return total - (winner < 0 ? 0 : gain[winner]);
    }
};

// What the first block tells the others.
struct round_plan {
    int rows[most_trials]; // the trials
    int winner;            // of the round before, not yet in `nearest`; or -1
    int ends;
    centroid_bounds bounds;
};

struct seeding_memory {
    frame space;
    packed_points points;
    packed_centroids trials;
    trial_outlines outlines;
    uint16_t *tried;   // [n] the trials whose `lowered` was computed in the last pass
    double *lowered;   // [trials][n] D(x)^2 should that trial win
    run_sums *by_warp; // [blocks][warps]
    run_sums *by_block;
    round_plan *plan;
    unsigned long long *in_vain; // exact distances that lowered nothing, in each block's first warp
    int64_t rounds;              // so far
    int forms_tried;             // of outlines
    bool packed;
};

struct seeding_problem : seeding_memory {
    km_chunk chunk;
    int d, slabs, trial_count, steps, warp_rows;
    const double *draws;
    int64_t *picks; // in pinned host memory: the count, then the rows

    __device__ double nearest_after(int winner, int64_t i) const {
        return winner >= 0 && tried[i] >> winner & 1 ? lowered[winner * chunk.n + i]
                                                     : chunk.nearest[i];
    }
};

struct warp_memory {
    uint16_t pairs[warp_size * most_trials]; // a row of the 32, times most_trials, plus a trial
    double gains[warp_size / team_size][most_trials];
};

// A trial can lower this row's D(x)^2 only with a score of at most this.
__device__ float score_to_beat(const seeding_problem &p, vector_bounds point, double nearest) {
    centroid_bounds all = p.plan->bounds;
    if (all.any_too_long || !(point.length < longest_filtered))
        return INFINITY;
    float scaled = __double2float_ru(nearest * *p.space.scale * *p.space.scale);
    float shortest = fmaxf(point.length * (1 - 2 * length_error(p.d)) - 0x1p-39f, 0);
    return (scaled * (1 + 0x1p-20f) - shortest * shortest * (1 - 0x1p-20f)) / 2 +
           score_error(point, __uint_as_float(all.length), __uint_as_float(all.residual), p.slabs,
                       0);
}

// The trials that may lower the D(x)^2 of this lane's row, as bits.
template <int tiles, bool by_outlines>
__device__ unsigned trials_to_try(const seeding_problem &p, const point_slab &first_slab,
                                  bool bytes, int64_t first_row, vector_bounds point,
                                  double nearest) {
    float bar = by_outlines ? p.outlines.form.bar(point, p.plan->bounds, nearest, p.d)
                            : score_to_beat(p, point, nearest);
    float scores[2][tiles][4];
    find_scores<by_outlines>(scores, first_slab, p.points, bytes, first_row, p.trials, 0, p.slabs);
    uint64_t masks = 0; // 16 bits for each of the thread's rows
#pragma unroll
    for (int r = 0; r < thread_rows; r++) {
        float row_bar = __shfl_sync(whole_warp, bar, 8 * r + lane_number() / 4);
#pragma unroll
        for (int s = 0; s < 2 * tiles; s++)
            masks |= uint64_t{!(scores[r / 2][s / 2][2 * (r % 2) + s % 2] > row_bar)}
                     << (16 * r + s / 2 * 8 + s % 2);
    }
    masks = quad_sum(masks << 2 * (threadIdx.x % 4));
    masks = __shfl_sync(whole_warp, masks, lane_number() % 8 * 4) >> lane_number() / 8 * 16;
    return unsigned(masks) & ((1u << p.trial_count) - 1);
}

template <class Number>
__device__ Number warp_prefix(Number value) {
    for (int step = 1; step < warp_size; step *= 2) {
        Number before = __shfl_up_sync(whole_warp, value, step);
        value += lane_number() >= step ? before : 0;
    }
    return value;
}

// By one thread of a team, which found row i at this distance from trial t.
__device__ void record(const seeding_problem &p, warp_memory &own, int64_t i, int t, double before,
                       double distance) {
    double after = fmin(before, distance);
    p.lowered[t * p.chunk.n + i] = after;
    own.gains[lane_number() / team_size][t] +=
        km_weighted(p.chunk.rows.weights, i, before) - km_weighted(p.chunk.rows.weights, i, after);
}

// With no filter: the warp's teams share out `count` rows, and read each once for all the trials.
template <class Reader>
__device__ void try_all_trials(const seeding_problem &p, warp_memory &own, int64_t first_row,
                               int count) {
    constexpr int most = tuning::unfiltered_most_trials;
    Reader rows = {p.chunk.rows};
    row_place trials[most];
#pragma unroll
    for (int t = 0; t < most; t++)
        trials[t] = rows.place(p.plan->rows[min(t, p.trial_count - 1)]);
    __syncwarp();
    for (int at = lane_number() / team_size; at < count; at += warp_size / team_size) {
        double before = p.chunk.nearest[first_row + at], distances[most], distance = 0;
        team_distances(rows, rows.place(first_row + at), rows, trials, p.d, distances);
#pragma unroll
        for (int t = 0; t < most; t++)
            distance = t == team_lane() ? distances[t] : distance;
        if (team_lane() < p.trial_count)
            record(p, own, first_row + at, team_lane(), before, distance);
    }
    __syncwarp();
}

// The warp's teams share out the pairs of a row and a trial.
template <class Reader, bool by_outlines>
__device__ void try_trials(const seeding_problem &p, warp_memory &own, int64_t first_row,
                           unsigned trials) {
    int end = warp_prefix(__popc(trials)), count = __shfl_sync(whole_warp, end, warp_size - 1);
    for (; trials; trials &= trials - 1)
        own.pairs[--end] = uint16_t(lane_number() * most_trials + __ffs(trials) - 1);
    __syncwarp();
    Reader rows = {p.chunk.rows};
    int team = lane_number() / team_size;
    for (int at = team; at < count; at += warp_size / team_size) {
        int64_t i = first_row + own.pairs[at] / most_trials;
        int t = own.pairs[at] % most_trials;
        if (by_outlines) // or each batch of the long row would wait for memory
            rows.prefetch(rows.place(i), p.d, team_lane(), team_size);
        double before = p.chunk.nearest[i];
        double distance[1];
        team_distances<1>(rows, rows.place(i), rows, {rows.place(p.plan->rows[t])}, p.d, distance);
        if (team_lane() == 0)
            record(p, own, i, t, before, distance[0]);
        if (by_outlines && threadIdx.x < warp_size && team_lane() == 0 && distance[0] >= before)
            atomicAdd(p.in_vain, 1);
    }
    __syncwarp();
}

// Brings the warp's rows up to the last winner and, with `has_trials`, tries the new trials.
template <class Reader, int tiles, bool may_be_bytes, bool by_outlines>
__device__ void pass(const seeding_problem &p, bool has_trials) {
    warp_memory *all = dynamic_shared<warp_memory>(), &own = all[threadIdx.x / warp_size];
    int lane = lane_number(), winner = p.plan->winner;
    for (int team = 0; lane < most_trials && team < warp_size / team_size; team++)
        own.gains[team][lane] = 0;

    bool bytes = may_be_bytes && (!Reader::takes_any || p.points.bytes.columns);
    double total = 0;
    int64_t warp = thread_number() / warp_size, end = KM_MIN((warp + 1) * p.warp_rows, p.chunk.n);
    for (int64_t first_row = warp * p.warp_rows; first_row < end; first_row += warp_size) {
        int64_t i = KM_MIN(first_row + lane, end - 1);
        bool inside = first_row + lane < end;
        [[maybe_unused]] point_slab first_slab = load_slab(p.points, bytes, first_row, 0, p.slabs);
        [[maybe_unused]] vector_bounds point = p.points.bounds[i];
        double before = p.chunk.nearest[i], nearest = p.nearest_after(winner, i);
        __syncwarp();
        if (inside && nearest != before)
            p.chunk.nearest[i] = nearest;
        total += inside ? km_weighted(p.chunk.rows.weights, i, nearest) : 0;
        if (!has_trials)
            continue;
        if constexpr (tiles == 0) {
            if (inside)
                p.tried[i] = UINT16_MAX;
            try_all_trials<Reader>(p, own, first_row, int(KM_MIN(end - first_row, warp_size)));
        } else {
            unsigned trials =
                trials_to_try<tiles, by_outlines>(p, first_slab, bytes, first_row, point, nearest);
            if (inside)
                p.tried[i] = uint16_t(trials);
            if (__any_sync(whole_warp, trials))
                try_trials<Reader, by_outlines>(p, own, first_row, inside ? trials : 0);
        }
    }

    total = warp_sum(total);
    __syncwarp();
    for (int team = 1; lane < most_trials && team < warp_size / team_size; team++)
        own.gains[0][lane] += own.gains[team][lane];
    __syncwarp();
    if (lane == 0)
        own.gains[1][0] = total; // so that gains[0] runs on into a run_sums
    __syncthreads();
    auto field_of = [](auto *sums, int field) -> double & {
        return reinterpret_cast<double *>(sums)[field];
    };
    if (lane <= most_trials)
        field_of(&p.by_warp[warp], lane) = field_of(own.gains, lane);
    if (int field = threadIdx.x / warp_size; field <= most_trials) {
        double sum = warp_sum(field_of(all[lane].gains, field));
        if (lane == 0)
            field_of(&p.by_block[blockIdx.x], field) = sum;
    }
}

// The first of `count` terms at which the prefix sum exceeds the target, or -1. The target then
// counts from that term's start, and `term` is its value. By a whole warp.
template <class Terms>
__device__ int descend(int count, Terms term_of, double &target, double &term) {
    for (int first = 0; first < count; first += warp_size) {
        term = first + lane_number() < count ? term_of(first + lane_number()) : 0;
        double prefix = warp_prefix(term);
        int lane = __ffs(__ballot_sync(whole_warp, prefix > target)) - 1;
        if (lane >= 0 && first + lane < count) {
            target -= __shfl_sync(whole_warp, prefix - term, lane);
            term = __shfl_sync(whole_warp, term, lane);
            return first + lane;
        }
        target -= __shfl_sync(whole_warp, prefix, warp_size - 1);
    }
    return -1;
}

// The row that a target falls in, or -1 when it is within `doubt` of the row's edge.
__device__ int locate(const seeding_problem &p, int winner, double target, double doubt) {
    double term;
    auto of_block = [&](int b) { return p.by_block[b].total_after(winner); };
    int block = descend(gridDim.x, of_block, target, term);
    auto of_warp = [&](int w) { return p.by_warp[block * warps + w].total_after(winner); };
    int warp = block < 0 ? -1 : descend(warps, of_warp, target, term);
    int64_t first = int64_t{block * warps + warp} * p.warp_rows;
    auto of_row = [&](int r) {
        return km_weighted(p.chunk.rows.weights, first + r, p.nearest_after(winner, first + r));
    };
    int row = warp < 0 ? -1 : descend(KM_MIN(p.warp_rows, p.chunk.n - first), of_row, target, term);
    return row >= 0 && target > doubt && term - target > doubt ? int(first) + row : -1;
}

// The trial with the greatest gain, or -1 when another row's may equal it.
__device__ int certain_winner(const seeding_problem &p, const run_sums &sums, double error) {
    int winner = 0;
    for (int t = 1; t < p.trial_count; t++)
        winner = sums.gain[t] > sums.gain[winner] ? t : winner;
    for (int t = 0; t < p.trial_count; t++)
        if (p.plan->rows[t] != p.plan->rows[winner] &&
            !(sums.gain[t] < sums.gain[winner] * (1 - error)))
            return -1;
    return winner;
}

// By the first block, after the pass that tried round `step`'s trials; step 0 had none.
template <class Reader, bool by_outlines>
__device__ void plan_round(const seeding_problem &p, int step) {
    __shared__ run_sums sums;
    __shared__ int rows[most_trials];
    int warp = threadIdx.x / warp_size, lane = lane_number();
    if (warp <= most_trials) {
        double sum = 0;
        for (int b = lane; b < gridDim.x; b += warp_size)
            sum += reinterpret_cast<const double *>(&p.by_block[b])[warp];
        sum = warp_sum(sum);
        if (lane == 0)
            reinterpret_cast<double *>(&sums)[warp] = sum;
    }
    __syncthreads();

    // No sum here is a chain of more than warp_rows + gridDim + 100 additions. This is eight times
    // what they can lose, which covers the differences taken of them too.
    double error = double(p.warp_rows + gridDim.x + 100) * 0x1p-50;
    int winner = step ? certain_winner(p, sums, error) : -1;
    bool ends = (step && winner < 0) || step == p.steps;
    if (threadIdx.x == 0 && winner >= 0) {
        p.picks[0] = step;
        p.picks[step] = p.plan->rows[winner];
    }
    if (warp < p.trial_count && !ends) {
        double target = p.draws[step * p.trial_count + warp] * sums.total_after(winner);
        int row = locate(p, winner, target, sums.total * error + 0x1p-1000);
        ends = row < 0;
        if (lane == 0)
            rows[warp] = row;
    }
    if (threadIdx.x == 0)
        p.plan->bounds = {};
    ends = __syncthreads_or(ends);
    if (threadIdx.x == 0) {
        p.plan->winner = winner;
        p.plan->ends = ends;
    }
    if (int t = threadIdx.x / 4; t < most_trials && !ends) {
        [[maybe_unused]] Reader points = {p.chunk.rows};
        bool present = t < p.trial_count;
        if constexpr (by_outlines)
            p.outlines.pack_trial(present ? rows[t] : 0, t, present, &p.plan->bounds);
        else
            pack_centroid(points, points.place(present ? rows[t] : 0), present, p.d, p.space,
                          p.trials, t, &p.plan->bounds);
        if (present && threadIdx.x % 4 == 0)
            p.plan->rows[t] = rows[t];
    }
}

// `tiles` of 8 hold the trials. With none, there is no filter.
template <class Reader, int tiles, bool may_be_bytes = false, bool by_outlines = false>
__global__ void __launch_bounds__(threads, 1)
    run_rounds(const __grid_constant__ seeding_problem p) {
    auto grid = cooperative_groups::this_grid();
    for (int step = 0; step == 0 || !p.plan->ends; step++) {
        pass<Reader, tiles, may_be_bytes, by_outlines>(p, step > 0);
        grid.sync();
        if (blockIdx.x == 0)
            plan_round<Reader, by_outlines>(p, step);
        grid.sync();
    }
}

// Null when the chunk may keep no cache, or memory is short.
seeding_memory *memory_of(km_model *model, km_chunk *chunk, int64_t trials, int64_t blocks) {
    km_workspace *ws = model->ws;
    if (chunk->cache || !chunk->keeps_cache)
        return static_cast<seeding_memory *>(chunk->cache);
    auto *own = static_cast<seeding_memory *>(km_alloc_host(ws, sizeof(seeding_memory)));
    if (!own)
        return nullptr;
    own->points = allocate_packed_points(model, chunk->n, stays_bytes(model, chunk->rows));
    own->trials = allocate_packed_centroids(model, most_trials);
    own->tried = allocate<uint16_t>(ws, chunk->n);
    own->plan = allocate<round_plan>(ws, 1);
    own->in_vain = allocate<unsigned long long>(ws, 1);
    own->space = choose_frame(model, chunk);
    int64_t sums = blocks * (warps + 1);
    own->by_warp = static_cast<run_sums *>(km_try_alloc(ws, sums * sizeof(run_sums)));
    own->lowered = static_cast<double *>(km_try_alloc(ws, trials * chunk->n * sizeof(double)));
    if (!own->by_warp || !own->lowered)
        return nullptr;
    own->by_block = own->by_warp + blocks * warps;
    chunk->cache = own;
    return own;
}

// The problem's draws are on the host. Returns how many centres it picked.
int64_t launch_rounds(km_model *model, km_chunk *chunk, seeding_problem problem, int64_t blocks,
                      int64_t *picks) {
    km_workspace *ws = model->ws;
    km_chunk first = km_slice(chunk, picks[0], 1);
    gather(model, &first, model->centroids);
    km_exact unused = {};
    lower(model, chunk, model->centroids, &unused);
    km_mark mark = km_take_mark(ws);
    problem.draws = static_cast<double *>(km_upload(
        ws, problem.draws, problem.steps * problem.trial_count * int64_t{sizeof(double)}));
    km_fill(ws, problem.plan, 0xff, sizeof(round_plan));
    km_fill(ws, problem.in_vain, 0, sizeof *problem.in_vain);
    problem.picks = static_cast<int64_t *>(km_cuda_of(ws)->host_box);
    problem.picks[0] = 0;
    bool by_outlines = problem.outlines.form.slabs;
    if (by_outlines) {
        problem.points = problem.outlines.rows, problem.trials = problem.outlines.trials;
        problem.slabs = problem.outlines.form.slabs;
    }
    with_reader(chunk->rows, [&](auto rows) {
        using Reader = decltype(rows);
        auto kernel = run_rounds<Reader, 2, Reader::takes_bytes>;
        if constexpr (!Reader::takes_any) {
            if (!problem.packed)
                kernel = run_rounds<Reader, 0>;
            else if (!problem.points.bytes.columns)
                kernel = problem.trial_count <= 8 ? run_rounds<Reader, 1> : run_rounds<Reader, 2>;
        }
        if constexpr (Reader::takes_any || !Reader::takes_bytes)
            kernel = by_outlines ? run_rounds<Reader, 2, false, true> : kernel;
        launch_cooperative(ws, kernel, {blocks, threads, warps * sizeof(warp_memory)}, problem);
    });
    km_release(ws, mark);
    ws->device->wait(ws, 0);
    int64_t count = km_ok(ws) ? problem.picks[0] : 0;
    memcpy(picks + 1, problem.picks + 1, count * sizeof(int64_t));
    return count;
}

// The round from which to take outlines. Before it, they would let too many trials through.
int64_t first_outlined_round(const km_model *model, const km_chunk *chunk,
                             const seeding_memory &own) {
    bool can_run = own.packed && !own.points.bytes.columns && !model->ws->limit &&
                   model->d > code_slab_width && model->d <= tuning::outlines_most_d;
    if (!outlines_wish().empty())
        return can_run && outlines_wish() != "none" ? 1 : INT64_MAX;
    bool is_large = model->d >= tuning::seeding_outlines_least_d &&
                    chunk->n * model->d >= tuning::seeding_outlines_least_values;
    return can_run && is_large ? tuning::seeding_outlines_from : INT64_MAX;
}

} // namespace

int64_t seed_rounds(km_model *model, km_chunk *chunk, const double *draws, int64_t trials,
                    int64_t steps, int64_t *picks) {
    km_workspace *ws = model->ws;
    int slabs = slabs_for(model->d);
    if (trials > most_trials || slabs > most_filtered_slabs)
        return 0;
    int64_t warp_rows = km_ceil_div(chunk->n, held_multiprocessors(ws) * threads) * warp_size;
    int64_t blocks = km_ceil_div(chunk->n, warp_rows * warps);
    seeding_memory *own = memory_of(model, chunk, trials, blocks);
    if (!own)
        return 0;

    // A few rounds do not repay packing the points, unless those are slow to read.
    bool filters = chunk->rows.picks || km_is_scaled(&chunk->rows) ||
                   trials > tuning::unfiltered_most_trials ||
                   own->rounds + steps > tuning::unfiltered_most_rounds;
    if (filters && !own->packed)
        pack_points(model, chunk, own->space, own->points);
    own->packed |= filters;

    // A new form of outlines is on probation for a few rounds.
    steps = KM_MIN(steps, KM_BOX_BYTES / int64_t{sizeof(int64_t)} - 1);
    int64_t done = 0, outlined = first_outlined_round(model, chunk, *own);
    for (int64_t asked = 0; done == asked && done < steps;) {
        int64_t most = own->rounds < outlined ? outlined - own->rounds : steps;
        double most_in_vain = tuning::seeding_most_in_vain;
        if (own->rounds >= outlined && !own->outlines.form.slabs) {
            most_in_vain = tuning::seeding_most_on_probation;
            next_outlines(model, own->space, own->points, chunk->n, own->forms_tried,
                          own->outlines);
            most = own->outlines.form.slabs ? tuning::seeding_probation : steps;
        }
        int64_t now = KM_MIN(most, steps - done);
        int64_t count = launch_rounds(model, chunk,
                                      {*own, *chunk, int(model->d), slabs, int(trials), int(now),
                                       int(warp_rows), draws + done * trials, nullptr},
                                      blocks, picks + done);
        asked += now, done += count, own->rounds += count;
        unsigned long long in_vain = 0;
        if (own->outlines.form.slabs)
            km_fetch(ws, &in_vain, own->in_vain, sizeof in_vain);
        if (double(in_vain) > most_in_vain * double(count * blocks * warp_rows))
            own->outlines.form.slabs = 0;
    }
    return done;
}

} // namespace km
