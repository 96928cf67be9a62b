// Solutions to lesson 6, which need a GPU: solutions6-gpu 6.1
#define main lesson6_main
#include "../6_cub_and_fusion.cu"
#undef main

// A radix sort makes a pass for each few bits of the key. What is left of CUB's lead at 32 bits is
// the allocating and the waiting that it saves.
void exercise_1(const race &input) {
    group_by narrow(input.points, input.labels), wide(input.points, input.labels, 32);
    input.time("Thrust", narrow, &group_by::by_thrust);
    input.time("4 bits", narrow, &group_by::by_cub);
    input.time("32 bits", wide, &group_by::by_cub);
}

// Every point of the whole grid now queues for the same k tallies in global memory.
__global__ void sum_in_global_memory(const tally *points, const int *labels, int n, tally *out) {
    for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x)
        add_atomically(out[labels[i]], points[i]);
}

void in_global_memory(group_by &job) {
    clear(job.out);
    int threads = 256, blocks = std::min((job.n + threads - 1) / threads, 1024);
    sum_in_global_memory<<<blocks, threads>>>(raw(job.points), raw(job.labels), job.n,
                                              raw(job.out));
}

void exercise_2(const race &input) {
    group_by job(input.points, input.labels);
    input.time("shared", job, &group_by::fused);
    input.time("global", job, in_global_memory);
}

int main(int argc, char **argv) {
    std::string name = argc == 2 ? argv[1] : "";
    if (name != "6.1" && name != "6.2") {
        std::cerr << "usage: " << argv[0] << " 6.1|6.2\n";
        return 2;
    }
    require_device();
    for (int n : {2048, 65536, 4194304})
        (name == "6.1" ? exercise_1 : exercise_2)(race(n));
    return 0;
}
