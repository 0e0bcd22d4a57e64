// This kernel counts how often each value from 0 to 99 occurs. It is right, but slow. Speed it up.
//
// Atomics on one address wait for each other, and here the whole grid queues for 100 addresses in global memory.
// Give each block a private histogram in shared memory, where atomics are cheap and only that block competes. At the
// end, add it to the global one. This is called privatisation.
//
// The launch has a few blocks of any size, and usually far fewer threads than values.
// Budget: 100 atomics on global memory for each block.
//
// launch: histogram<<<4, 128>>>(random(3001), zeros(100), 3001)
constexpr int BINS = 100;

__global__ void histogram(const int *values, int *counts, int n) {
    for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x) {
        atomicAdd(&counts[values[i]], 1);
    }
}
