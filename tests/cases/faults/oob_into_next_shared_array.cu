// The block grew to 128 threads but one shared array still has room for 64, so the
// upper half writes into whatever lies next to it.
#include <cstdio>

__global__ void weigh(const float *in, float *out) {
    __shared__ float values[64];
    __shared__ float weights[128];
    int t = threadIdx.x;
    weights[t] = 1.0f / (t + 1);
    __syncthreads();
    values[t] = in[t]; // FAULT: out-of-bounds
    __syncthreads();
    out[t] = values[127 - t] * weights[t]; // FAULT: out-of-bounds
}

int main() {
    const int n = 128;
    float h[n];
    for (int i = 0; i < n; i++) h[i] = (float)i;
    float *in, *out;
    cudaMalloc(&in, sizeof h);
    cudaMalloc(&out, sizeof h);
    cudaMemcpy(in, h, sizeof h, cudaMemcpyHostToDevice);
    weigh<<<1, n>>>(in, out);
    cudaMemcpy(h, out, sizeof h, cudaMemcpyDeviceToHost);
    printf("%g\n", h[n - 1]);
    cudaFree(in);
    cudaFree(out);
    return 0;
}

// REPAIR: values[64] => values[128]
