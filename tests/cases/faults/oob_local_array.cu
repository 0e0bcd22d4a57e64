// A window of radius 2 has five elements, not four.
#include <cstdio>

__global__ void window_max(const int *in, int *out, int n, int radius) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n) return;
    int window[4];
    for (int k = -radius; k <= radius; k++) {
        int j = min(max(i + k, 0), n - 1);
        window[k + radius] = in[j]; // FAULT: out-of-bounds
    }
    int best = window[0];
    for (int k = 1; k < 2 * radius; k++) best = max(best, window[k]);
    out[i] = best;
}

int main() {
    const int n = 100;
    int h[n];
    for (int i = 0; i < n; i++) h[i] = i * 37 % 101;
    int *in, *out;
    cudaMalloc(&in, sizeof h);
    cudaMalloc(&out, sizeof h);
    cudaMemcpy(in, h, sizeof h, cudaMemcpyHostToDevice);
    window_max<<<1, 128>>>(in, out, n, 2);
    cudaMemcpy(h, out, sizeof h, cudaMemcpyDeviceToHost);
    printf("%d\n", h[50]);
    cudaFree(in);
    cudaFree(out);
    return 0;
}

// REPAIR: window[4] => window[5]
