// The accumulator has no starting value.
#include <cstdio>

__global__ void mat_vec(const float *matrix, const float *x, float *y, int n) {
    int row = threadIdx.x;
    float sum;
    for (int k = 0; k < n; k++) {
        sum += matrix[row * n + k] * x[k]; // FAULT: uninitialized
    }
    y[row] = sum;
}

int main() {
    const int n = 16;
    float h[n * n];
    for (int i = 0; i < n * n; i++) h[i] = (float)(i % 5);
    float *matrix, *x, *y;
    cudaMalloc(&matrix, sizeof h);
    cudaMalloc(&x, n * sizeof(float));
    cudaMalloc(&y, n * sizeof(float));
    cudaMemcpy(matrix, h, sizeof h, cudaMemcpyHostToDevice);
    cudaMemcpy(x, h, n * sizeof(float), cudaMemcpyHostToDevice);
    mat_vec<<<1, n>>>(matrix, x, y, n);
    cudaMemcpy(h, y, n * sizeof(float), cudaMemcpyDeviceToHost);
    printf("%g\n", h[0]);
    cudaFree(matrix);
    cudaFree(x);
    cudaFree(y);
    return 0;
}

// REPAIR: float sum; => float sum = 0;
