constexpr int BLOCK = 256;

__global__ void running_totals(const int *in, int *out, int n) {
    __shared__ int totals[BLOCK];
    int t = threadIdx.x, i = blockIdx.x * BLOCK + t;
    int mine = i < n ? in[i] : 0;
    for (int reach = 1; reach < BLOCK; reach *= 2) {
        totals[t] = mine;
        __syncthreads();
        if (t >= reach) mine += totals[t - reach];
        __syncthreads();
    }
    if (i < n) out[i] = mine;
}
