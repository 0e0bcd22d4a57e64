// The kernel adds to its output, and cudaMalloc does not clear memory.
#include <cstdio>

__global__ void row_sums(const float *matrix, float *sums, int cols) {
    int row = blockIdx.x * blockDim.x + threadIdx.x;
    for (int c = 0; c < cols; c++) {
        sums[row] += matrix[row * cols + c]; // FAULT: uninitialized
    }
}

int main() {
    const int rows = 64, cols = 8;
    float h[rows * cols];
    for (int i = 0; i < rows * cols; i++) h[i] = 1.0f;
    float *matrix, *sums;
    cudaMalloc(&matrix, sizeof h);
    cudaMalloc(&sums, rows * sizeof(float));
    cudaMemcpy(matrix, h, sizeof h, cudaMemcpyHostToDevice);
    row_sums<<<2, 32>>>(matrix, sums, cols);
    cudaMemcpy(h, sums, rows * sizeof(float), cudaMemcpyDeviceToHost);
    printf("%g\n", h[0]);
    cudaFree(matrix);
    cudaFree(sums);
    return 0;
}

// REPAIR: row_sums<<< => cudaMemset(sums, 0, rows * sizeof(float)); row_sums<<<
