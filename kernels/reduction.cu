// Summing an array, in the seven steps of Mark Harris's "Optimizing Parallel Reduction in CUDA". Each block
// adds its share in a tree and writes one number; the host adds those. With one addition per value loaded,
// the best a reduction can do is to run at the speed of memory.
//
// In `minicuda profile`, watch the active lanes (steps 1 and 2), the bank conflicts (2 and 3), and then the
// instruction count, which falls until only the loads matter.
//
//     minicuda profile kernels/reduction.cu [-- VALUES]
//
// Small size: 4096
#include <numeric>

#include "ladder.h"

const int BLOCK = 128;

// 1. Add neighbours, then neighbouring pairs, and so on. The threads that work are scattered over all the
// warps, so every warp runs the addition with most of its lanes idle. And `%` by a variable is slow.
__global__ void reduce_divergent(const int *in, int *out, int n) {
    __shared__ int partial[BLOCK];
    unsigned t = threadIdx.x;
    partial[t] = in[blockIdx.x * blockDim.x + t];
    __syncthreads();
    for (unsigned gap = 1; gap < blockDim.x; gap *= 2) {
        if (t % (2 * gap) == 0) partial[t] += partial[t + gap];
        __syncthreads();
    }
    if (t == 0) out[blockIdx.x] = partial[0];
}

// 2. Give the same additions to the first threads, so that whole warps can skip them. Neighbouring lanes are
// now 2, 4, 8... words apart, and collide in the banks of shared memory.
__global__ void reduce_strided(const int *in, int *out, int n) {
    __shared__ int partial[BLOCK];
    unsigned t = threadIdx.x;
    partial[t] = in[blockIdx.x * blockDim.x + t];
    __syncthreads();
    for (unsigned gap = 1; gap < blockDim.x; gap *= 2) {
        unsigned i = 2 * gap * t;
        if (i < blockDim.x) partial[i] += partial[i + gap];
        __syncthreads();
    }
    if (t == 0) out[blockIdx.x] = partial[0];
}

// Adds the upper half of `partial` to the lower, again and again, until `left` values remain.
__device__ __forceinline__ void fold(int *partial, unsigned count, unsigned left) {
    for (unsigned half = count / 2; half >= left; half /= 2) {
        if (threadIdx.x < half) partial[threadIdx.x] += partial[threadIdx.x + half];
        __syncthreads();
    }
}

// 3. Fold in halves instead. Neighbouring lanes use neighbouring words, so there are no conflicts.
__global__ void reduce_sequential(const int *in, int *out, int n) {
    __shared__ int partial[BLOCK];
    partial[threadIdx.x] = in[blockIdx.x * blockDim.x + threadIdx.x];
    __syncthreads();
    fold(partial, blockDim.x, 1);
    if (threadIdx.x == 0) out[blockIdx.x] = partial[0];
}

// 4. Half of the threads did nothing but load. Launch half as many, and let each add two values as it loads.
__global__ void reduce_add_on_load(const int *in, int *out, int n) {
    __shared__ int partial[BLOCK];
    unsigned i = blockIdx.x * 2 * blockDim.x + threadIdx.x;
    partial[threadIdx.x] = in[i] + in[i + blockDim.x];
    __syncthreads();
    fold(partial, blockDim.x, 1);
    if (threadIdx.x == 0) out[blockIdx.x] = partial[0];
}

// Writes the sum of `value` over a block of `threads`. The last levels of the tree fit in one warp, which
// needs no barriers. Older code did them in `volatile` shared memory, trusting the lanes to keep in step;
// since Volta that is a race, so they use shuffles.
__device__ __forceinline__ void write_block_sum(int value, unsigned threads, int *out) {
    __shared__ int partial[BLOCK];
    unsigned t = threadIdx.x;
    partial[t] = value;
    __syncthreads();
    fold(partial, threads, 2 * warpSize);
    if (t >= warpSize) return;

    int sum = partial[t] + partial[t + warpSize];
#pragma unroll
    for (int half = warpSize / 2; half > 0; half /= 2) sum += __shfl_down_sync(0xffffffff, sum, half);
    if (t == 0) out[blockIdx.x] = sum;
}

// 5. Leave the last levels to one warp. The others finish instead of looping from barrier to barrier.
__global__ void reduce_last_warp(const int *in, int *out, int n) {
    unsigned i = blockIdx.x * 2 * blockDim.x + threadIdx.x;
    write_block_sum(in[i] + in[i + blockDim.x], blockDim.x, out);
}

// 6. Make the block size a constant, so that the compiler can unroll the whole tree.
__global__ void reduce_unrolled(const int *in, int *out, int n) {
    unsigned i = blockIdx.x * 2 * BLOCK + threadIdx.x;
    write_block_sum(in[i] + in[i + BLOCK], BLOCK, out);
}

// 7. A tree costs far more per value than a loop does. Launch only enough blocks to fill the GPU, and let
// each thread add many values first.
__global__ void reduce_grid_stride(const int *in, int *out, int n) {
    int sum = 0;
    for (unsigned i = blockIdx.x * 2 * BLOCK + threadIdx.x; i < n; i += gridDim.x * 2 * BLOCK) {
        sum += in[i] + in[i + BLOCK];
    }
    write_block_sum(sum, BLOCK, out);
}

int main(int argc, char **argv) {
    int n = size_argument(argc, argv, 1 << 20, 2 * BLOCK, 1 << 28);
    std::vector<int> values = random_values<int>(n, 8);
    int want = std::accumulate(values.begin(), values.end(), 0);
    DeviceArray<int> in(values);

    Ladder ladder;
    auto step = [&](const char *name, void (*kernel)(const int *, int *, int), int blocks) {
        DeviceArray<int> out(blocks);
        float ms = time_launch([&] { kernel<<<blocks, BLOCK>>>(in, out, n); });
        std::vector<int> sums = out.read();
        ladder.report(name, ms, 4.0 * n, "GB/s", std::accumulate(sums.begin(), sums.end(), 0) == want);
    };
    int blocks = n / BLOCK, filling = 16 * device_properties().multiProcessorCount;
    step("divergent tree", reduce_divergent, blocks);
    step("strided tree", reduce_strided, blocks);
    step("sequential tree", reduce_sequential, blocks);
    step("first addition on loading", reduce_add_on_load, blocks / 2);
    step("last warp by shuffles", reduce_last_warp, blocks / 2);
    step("whole tree unrolled", reduce_unrolled, blocks / 2);
    step("many values per thread", reduce_grid_stride, min(blocks / 2, filling));
    return ladder.finish();
}
