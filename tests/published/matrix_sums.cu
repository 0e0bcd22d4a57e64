// The row and column sums of 16384 x 16384 floats. The counters are 64 bits wide, as in the measured kernels.
#include "published.h"

const int BLOCK = 256;

__global__ void thread_per_row(const float *matrix, float *sums, size_t n) {
    int row = blockIdx.x * blockDim.x + threadIdx.x;
    if (row >= n) return;
    float sum = 0;
    for (size_t col = 0; col < n; col++) sum += matrix[row * n + col];
    sums[row] = sum;
}

__global__ void thread_per_column(const float *matrix, float *sums, size_t n) {
    int col = blockIdx.x * blockDim.x + threadIdx.x;
    if (col >= n) return;
    float sum = 0;
    for (size_t row = 0; row < n; row++) sum += matrix[row * n + col];
    sums[col] = sum;
}

__global__ void block_per_row(const float *matrix, float *sums, size_t n) {
    __shared__ float partial[BLOCK];
    int row = blockIdx.x, t = threadIdx.x;
    if (row >= n) return;
    partial[t] = 0;
    for (size_t col = t; col < n; col += blockDim.x) partial[t] += matrix[row * n + col];
    for (unsigned half = blockDim.x / 2; half > 0; half /= 2) {
        __syncthreads();
        if (t < half) partial[t] += partial[t + half];
    }
    if (t == 0) sums[row] = partial[0];
}

int main() {
    const size_t n = 16384;
    float *matrix = device_array<float>(n * n), *sums = device_array<float>(n);
    thread_per_row<<<n / BLOCK, BLOCK>>>(matrix, sums, n);
    thread_per_column<<<n / BLOCK, BLOCK>>>(matrix, sums, n);
    block_per_row<<<n, BLOCK>>>(matrix, sums, n);
    return finish();
}
