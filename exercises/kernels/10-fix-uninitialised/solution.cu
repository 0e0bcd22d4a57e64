__global__ void dot(const int *a, const int *b, int *parts, int n) {
    __shared__ int terms[64];
    int t = threadIdx.x, i = blockIdx.x * 64 + t;
    terms[t] = i < n ? a[i] * b[i] : 0;
    for (int half = 32; half > 0; half /= 2) {
        __syncthreads();
        if (t < half) terms[t] += terms[t + half];
    }
    if (t == 0) parts[blockIdx.x] = terms[0];
}
