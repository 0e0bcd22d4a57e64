// Every thread adds to one total without an atomic.
#include <cstdio>

__global__ void dot(const float *x, const float *y, float *total) {
    int i = threadIdx.x;
    *total += x[i] * y[i]; // FAULT: race
}

int main() {
    const int n = 64;
    float h[n], result = 0.0f;
    for (int i = 0; i < n; i++) h[i] = (float)(i + 1);
    float *x, *total;
    cudaMalloc(&x, sizeof h);
    cudaMalloc(&total, sizeof result);
    cudaMemcpy(x, h, sizeof h, cudaMemcpyHostToDevice);
    cudaMemcpy(total, &result, sizeof result, cudaMemcpyHostToDevice);
    dot<<<1, n>>>(x, x, total);
    cudaMemcpy(&result, total, sizeof result, cudaMemcpyDeviceToHost);
    printf("%g\n", result);
    cudaFree(x);
    cudaFree(total);
    return 0;
}

// REPAIR: *total += x[i] * y[i] => atomicAdd(total, x[i] * y[i])
