// This kernel marks each price that is higher than the one before it in its block. It has a bug. Fix it.
//
// A block runs as warps of 32 threads, and the warps take turns in no fixed order. If one thread writes what another
// reads, and no barrier lies between the two, that is a race: the answer depends on which comes first. Here the order
// happens to be kind. `minicuda check rises.cu` finds the race all the same.
//
// Blocks have at most 256 threads, and there is exactly one thread for each price.
// Budget: one load from global memory for each price, as now.
//
// launch: rises<<<1, 64>>>(random(64), zeros(64))
__global__ void rises(const int *prices, int *rose) {
    __shared__ int seen[256];
    int t = threadIdx.x, i = blockIdx.x * blockDim.x + t;
    seen[t] = prices[i];
    rose[i] = t > 0 && seen[t] > seen[t - 1];
}
