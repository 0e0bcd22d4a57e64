constexpr int BLOCK = 256;

__global__ void largest(const float *in, float *out, int n) {
    __shared__ float best[BLOCK];
    int t = threadIdx.x, i = blockIdx.x * BLOCK + t;
    best[t] = i < n ? in[i] : -INFINITY;
    for (int half = BLOCK / 2; half > 0; half /= 2) {
        __syncthreads();
        if (t < half) best[t] = fmaxf(best[t], best[t + half]);
    }
    if (t == 0) out[blockIdx.x] = best[0];
}
