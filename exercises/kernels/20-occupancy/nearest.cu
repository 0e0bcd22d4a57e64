// For each of `n` homes along a road, this kernel finds the distance to the nearest of `m` bus stops. It is right, but
// it takes so much shared memory that the GPU stands nearly empty. Make it take less.
//
// A multiprocessor hides the wait for memory by switching between warps. Occupancy is how many warps it holds, out of
// how many it could. On the T4 used here, its blocks share 64 KiB, so only two of these fit: 4 warps out of 32.
// Try `minicuda occupancy --device t4 --block 64 --registers 32 --shared 32768`, and then smaller sizes.
//
// Blocks have 64 threads, and the launch has at least `n`. There are at most 8192 stops.
// Budgets: 75 percent occupancy, and each block still loads each stop from global memory about once.
//
// launch: nearest<<<1, 64>>>([0, 5, 9], [4, 10], zeros(3), 3, 2)
__global__ void nearest(const float *homes, const float *stops, float *out, int n, int m) {
    __shared__ float all[8192];
    for (int j = threadIdx.x; j < m; j += blockDim.x) all[j] = stops[j];
    __syncthreads();
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n) return;
    float home = homes[i], best = INFINITY;
    for (int j = 0; j < m; j++) best = fminf(best, fabsf(home - all[j]));
    out[i] = best;
}
