// The filter was widened at the launch, but its constant array was not.
#include <cstdio>

__constant__ float taps[5];

__global__ void smooth(const float *in, float *out, int n, int width) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n) return;
    float sum = 0.0f;
    for (int k = 0; k < width; k++) {
        int j = i + k - width / 2;
        if (j >= 0 && j < n) sum += in[j] * taps[k]; // FAULT: out-of-bounds
    }
    out[i] = sum;
}

int main() {
    const int n = 96;
    float h[n], h_taps[5] = {0.1f, 0.2f, 0.4f, 0.2f, 0.1f};
    for (int i = 0; i < n; i++) h[i] = (float)i;
    float *in, *out;
    cudaMalloc(&in, sizeof h);
    cudaMalloc(&out, sizeof h);
    cudaMemcpy(in, h, sizeof h, cudaMemcpyHostToDevice);
    cudaMemcpyToSymbol(taps, h_taps, sizeof h_taps);
    smooth<<<3, 32>>>(in, out, n, 7);
    cudaMemcpy(h, out, sizeof h, cudaMemcpyDeviceToHost);
    printf("%g\n", h[48]);
    cudaFree(in);
    cudaFree(out);
    return 0;
}

// REPAIR: float taps[5] => float taps[7]
