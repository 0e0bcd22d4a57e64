// One group has no members. A GPU does not trap on integer division by zero.
#include <cstdio>

__global__ void means(const int *sums, const int *counts, int *out) {
    int g = threadIdx.x;
    out[g] = sums[g] / counts[g]; // FAULT: divide-by-zero
}

int main() {
    const int groups = 6;
    int h_sums[groups] = {30, 12, 45, 0, 8, 70};
    int h_counts[groups] = {3, 4, 5, 0, 1, 7};
    int *sums, *counts, *out;
    cudaMalloc(&sums, sizeof h_sums);
    cudaMalloc(&counts, sizeof h_counts);
    cudaMalloc(&out, sizeof h_sums);
    cudaMemcpy(sums, h_sums, sizeof h_sums, cudaMemcpyHostToDevice);
    cudaMemcpy(counts, h_counts, sizeof h_counts, cudaMemcpyHostToDevice);
    means<<<1, groups>>>(sums, counts, out);
    cudaMemcpy(h_sums, out, sizeof h_sums, cudaMemcpyDeviceToHost);
    printf("%d\n", h_sums[3]);
    cudaFree(sums);
    cudaFree(counts);
    cudaFree(out);
    return 0;
}

// REPAIR: sums[g] / counts[g] => counts[g] ? sums[g] / counts[g] : 0
