// Divergence: the lanes of a warp share their instructions, so a warp runs every path that any of its lanes
// takes, and loops until the last one is done. Each item here is scrambled for some rounds. In steps 1 to 3
// there are four ways to do that; in steps 4 and 5 there is one, but a few items need many more rounds.
//
// In `minicuda profile`, watch the active lanes per instruction, and the instruction count that follows.
//
//     minicuda profile kernels/divergence.cu [-- ITEMS]
//
// Small size: 1024
#include "ladder.h"

const int BLOCK = 256, ROUNDS = 16;

__host__ __device__ __forceinline__ unsigned scramble(unsigned x, int shift, unsigned factor, int rounds) {
    for (int round = 0; round < rounds; round++) x = (x ^ (x >> shift)) * factor;
    return x;
}

__host__ __device__ __forceinline__ unsigned scramble_by_kind(unsigned x, int item) {
    switch (item % 4) {
        case 0: return scramble(x, 11, 1001, ROUNDS);
        case 1: return scramble(x, 12, 1003, ROUNDS);
        case 2: return scramble(x, 13, 1005, ROUNDS);
        default: return scramble(x, 14, 1007, ROUNDS);
    }
}

// The item for this thread, if the block deals its items out by their remainder modulo `kinds`: the first
// threads get 0, kinds, 2 * kinds and so on.
__device__ __forceinline__ int regrouped_item(int kinds) {
    int per_kind = BLOCK / kinds;
    return blockIdx.x * BLOCK + threadIdx.x % per_kind * kinds + threadIdx.x / per_kind;
}

// 1. Neighbouring items are of different kinds. Every warp runs all four cases, each with a quarter of its
// lanes.
__global__ void branch_by_lane(const unsigned *in, unsigned *out) {
    int i = blockIdx.x * BLOCK + threadIdx.x;
    out[i] = scramble_by_kind(in[i], i);
}

// 2. Deal out the items so that a warp gets only one kind. A branch is cheap when all the lanes agree; the
// price is that their accesses are now strided.
__global__ void branch_by_warp(const unsigned *in, unsigned *out) {
    int i = regrouped_item(4);
    out[i] = scramble_by_kind(in[i], i);
}

// 3. The cases differ only in their constants. Compute those, and there is one path and no stride.
__global__ void branch_free(const unsigned *in, unsigned *out) {
    int i = blockIdx.x * BLOCK + threadIdx.x, kind = i % 4;
    out[i] = scramble(in[i], 11 + kind, 1001 + 2 * kind, ROUNDS);
}

__host__ __device__ __forceinline__ unsigned scramble_by_length(unsigned x, int item) {
    return scramble(x, 11, 1001, item % 8 == 0 ? 4 * ROUNDS : ROUNDS / 4);
}

// 4. One item in eight takes 16 times as long. Every warp has some, and its other lanes wait for them.
__global__ void loop_by_lane(const unsigned *in, unsigned *out) {
    int i = blockIdx.x * BLOCK + threadIdx.x;
    out[i] = scramble_by_length(in[i], i);
}

// 5. Gather the long items in one warp of each block, and the others finish early.
__global__ void loop_by_warp(const unsigned *in, unsigned *out) {
    int i = regrouped_item(8);
    out[i] = scramble_by_length(in[i], i);
}

int main(int argc, char **argv) {
    int n = size_argument(argc, argv, 1 << 19, BLOCK, 1 << 28);
    std::vector<unsigned> items = random_values<unsigned>(n, 1 << 16), by_kind(n), by_length(n);
    for (int i = 0; i < n; i++) {
        by_kind[i] = scramble_by_kind(items[i], i);
        by_length[i] = scramble_by_length(items[i], i);
    }
    DeviceArray<unsigned> in(items);

    Ladder ladder;
    auto step = [&](const char *name, void (*kernel)(const unsigned *, unsigned *), const auto &want) {
        DeviceArray<unsigned> out(n);
        float ms = time_launch([&] { kernel<<<n / BLOCK, BLOCK>>>(in, out); });
        ladder.report(name, ms, 8.0 * n, "GB/s", out.read() == want);
    };
    step("four paths in every warp", branch_by_lane, by_kind);
    step("one path per warp", branch_by_warp, by_kind);
    step("no branch", branch_free, by_kind);
    step("long loops in every warp", loop_by_lane, by_length);
    step("long loops gathered", loop_by_warp, by_length);
    return ladder.finish();
}
