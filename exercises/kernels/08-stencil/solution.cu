constexpr int BLOCK = 64, RADIUS = 3;

__global__ void window_sum(const int *in, int *out, int n) {
    __shared__ int tile[BLOCK + 2 * RADIUS];
    int start = blockIdx.x * BLOCK;
    for (int k = threadIdx.x; k < BLOCK + 2 * RADIUS; k += BLOCK) {
        int from = start - RADIUS + k;
        tile[k] = from >= 0 && from < n ? in[from] : 0;
    }
    __syncthreads();
    int sum = 0;
    for (int k = 0; k <= 2 * RADIUS; k++) sum += tile[threadIdx.x + k];
    if (start + threadIdx.x < n) out[start + threadIdx.x] = sum;
}
