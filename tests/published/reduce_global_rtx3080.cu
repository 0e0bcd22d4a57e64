// Three trees that sum 2^24 ints in place in global memory, 512 to a block, with a barrier after each level.
#include "published.h"

__global__ void tree_divergent(int *values, int *sums, unsigned n) {
    unsigned t = threadIdx.x;
    if (blockIdx.x * blockDim.x + t >= n) return;
    int *own = values + blockIdx.x * blockDim.x;
    for (int gap = 1; gap < blockDim.x; gap *= 2) {
        if (t % (2 * gap) == 0) own[t] += own[t + gap];
        __syncthreads();
    }
    if (t == 0) sums[blockIdx.x] = own[0];
}

__global__ void tree_strided(int *values, int *sums, unsigned n) {
    unsigned t = threadIdx.x;
    if (blockIdx.x * blockDim.x + t >= n) return;
    int *own = values + blockIdx.x * blockDim.x;
    for (int gap = 1; gap < blockDim.x; gap *= 2) {
        int i = 2 * gap * t;
        if (i < blockDim.x) own[i] += own[i + gap];
        __syncthreads();
    }
    if (t == 0) sums[blockIdx.x] = own[0];
}

__global__ void tree_sequential(int *values, int *sums, unsigned n) {
    unsigned t = threadIdx.x;
    if (blockIdx.x * blockDim.x + t >= n) return;
    int *own = values + blockIdx.x * blockDim.x;
    for (int half = blockDim.x / 2; half > 0; half >>= 1) {
        if (t < half) own[t] += own[t + half];
        __syncthreads();
    }
    if (t == 0) sums[blockIdx.x] = own[0];
}

int main() {
    const int n = 1 << 24, block = 512;
    int *values = device_array<int>(n), *sums = device_array<int>(n / block);
    tree_divergent<<<n / block, block>>>(values, sums, n);
    tree_strided<<<n / block, block>>>(values, sums, n);
    tree_sequential<<<n / block, block>>>(values, sums, n);
    return finish();
}
