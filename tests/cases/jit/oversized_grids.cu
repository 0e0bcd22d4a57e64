// Blocks whose threads all fail a guard may be skipped, but not those in which an index wraps back into range.
#include <stdio.h>

__global__ void guarded(int *count, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n && blockIdx.y < 2) atomicAdd(count, 1);
}

__global__ void strided(int *count, size_t n) {
    for (size_t i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x) atomicAdd(count, 1);
}

__global__ void wrapping(int *count, unsigned n) {
    if (blockIdx.x * 0x1000000u + threadIdx.x >= n) return;
    atomicAdd(count, 1);
}

__global__ void narrowed(int *count, short n) {
    if ((short)(blockIdx.x * 256 + threadIdx.x) > n) return;
    atomicAdd(count, 1);
}

int main() {
    int *count;
    cudaMallocManaged(&count, 4 * sizeof(int));
    cudaMemset(count, 0, 4 * sizeof(int));
    guarded<<<dim3(4096, 3), 256>>>(count, 70001);
    strided<<<4096, 256>>>(count + 1, 70001);
    wrapping<<<4096, 256>>>(count + 2, 10);
    narrowed<<<4096, 256>>>(count + 3, -32760);
    cudaDeviceSynchronize();
    bool ok = count[0] == 140002 && count[1] == 70001 && count[2] == 160 && count[3] == 144;
    puts(ok ? "PASS" : "FAIL");
    return !ok;
}
