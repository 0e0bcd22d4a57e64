constexpr int BATCH = 256;

__global__ void nearest(const float *homes, const float *stops, float *out, int n, int m) {
    __shared__ float batch[BATCH];
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    float home = i < n ? homes[i] : 0, best = INFINITY;
    for (int done = 0; done < m; done += BATCH) {
        int count = min(BATCH, m - done);
        for (int j = threadIdx.x; j < count; j += blockDim.x) batch[j] = stops[done + j];
        __syncthreads();
        for (int j = 0; j < count; j++) best = fminf(best, fabsf(home - batch[j]));
        __syncthreads();
    }
    if (i < n) out[i] = best;
}
