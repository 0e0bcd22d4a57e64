// After the swaps, `result` is another name for one of the two buffers.
#include <cstdio>

__global__ void step(const int *from, int *to) {
    to[threadIdx.x] = from[threadIdx.x] + 1;
}

int main() {
    const int n = 32;
    int h[n];
    int *current, *next;
    cudaMalloc(&current, sizeof h);
    cudaMalloc(&next, sizeof h);
    cudaMemset(current, 0, sizeof h);
    int *result = nullptr;
    for (int round = 0; round < 3; round++) {
        step<<<1, n>>>(current, next);
        result = next;
        next = current;
        current = result;
    }
    cudaMemcpy(h, result, sizeof h, cudaMemcpyDeviceToHost);
    printf("%d\n", h[0]);
    cudaFree(current);
    cudaFree(next);
    cudaFree(result); // FAULT: bad-free
    return 0;
}

// REPAIR: cudaFree(result); =>
