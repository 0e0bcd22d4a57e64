// This kernel finds each block's part of the dot product of `a` and `b`. It has a bug. Fix it.
//
// Shared memory does not start as zeros. It holds whatever the last block left there, which in a small test is often
// zeros after all. `minicuda check dot.cu` reports a value that is used before anything was stored in it.
//
// Blocks have 64 threads. The last may reach beyond `n`.
//
// launch: dot<<<1, 64>>>([1, 2, 3], [4, 5, 6], zeros(1), 3)
__global__ void dot(const int *a, const int *b, int *parts, int n) {
    __shared__ int terms[64];
    int t = threadIdx.x, i = blockIdx.x * 64 + t;
    if (i < n) terms[t] = a[i] * b[i];
    for (int half = 32; half > 0; half /= 2) {
        __syncthreads();
        if (t < half) terms[t] += terms[t + half];
    }
    if (t == 0) parts[blockIdx.x] = terms[0];
}
