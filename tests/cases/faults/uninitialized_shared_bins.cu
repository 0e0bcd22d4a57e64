// Shared memory does not start at zero.
#include <cstdio>

__global__ void histogram(const int *values, int *counts) {
    __shared__ int bins[16];
    int bin = values[blockIdx.x * blockDim.x + threadIdx.x] % 16;
    atomicAdd(&bins[bin], 1); // FAULT: uninitialized
    __syncthreads();
    if (threadIdx.x < 16) atomicAdd(&counts[threadIdx.x], bins[threadIdx.x]);
}

int main() {
    const int n = 256;
    int h[n];
    for (int i = 0; i < n; i++) h[i] = i * 7;
    int *values, *counts;
    cudaMalloc(&values, sizeof h);
    cudaMalloc(&counts, 16 * sizeof(int));
    cudaMemcpy(values, h, sizeof h, cudaMemcpyHostToDevice);
    cudaMemset(counts, 0, 16 * sizeof(int));
    histogram<<<4, 64>>>(values, counts);
    cudaMemcpy(h, counts, 16 * sizeof(int), cudaMemcpyDeviceToHost);
    printf("%d\n", h[3]);
    cudaFree(values);
    cudaFree(counts);
    return 0;
}

// REPAIR: int bin = => if (threadIdx.x < 16) bins[threadIdx.x] = 0; __syncthreads(); int bin =
