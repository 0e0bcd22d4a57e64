// The grid is rounded up to whole blocks, and the spare threads are not turned away.
#include <cstdio>

__global__ void saxpy(float a, const float *x, float *y, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    y[i] = a * x[i] + y[i]; // FAULT: out-of-bounds
}

int main() {
    const int n = 1000;
    float h[n];
    for (int i = 0; i < n; i++) h[i] = (float)i;
    float *x, *y;
    cudaMalloc(&x, sizeof h);
    cudaMalloc(&y, sizeof h);
    cudaMemcpy(x, h, sizeof h, cudaMemcpyHostToDevice);
    cudaMemcpy(y, h, sizeof h, cudaMemcpyHostToDevice);
    saxpy<<<(n + 255) / 256, 256>>>(2.0f, x, y, n);
    cudaMemcpy(h, y, sizeof h, cudaMemcpyDeviceToHost);
    printf("%g\n", h[n - 1]);
    cudaFree(x);
    cudaFree(y);
    return 0;
}

// REPAIR: y[i] = a => if (i < n) y[i] = a
