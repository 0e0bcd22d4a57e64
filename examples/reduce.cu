// Sums an array in three steps: shuffles within a warp, shared memory within a block, an atomic across blocks.
#include <iostream>
#include <numeric>

__device__ int warp_sum(int value) {
    for (int offset = warpSize / 2; offset > 0; offset /= 2) value += __shfl_down_sync(0xffffffff, value, offset);
    return value;  // complete only in lane 0
}

__global__ void sum(const int *values, int n, unsigned long long *total) {
    __shared__ int of_warp[32];
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    int lane = threadIdx.x % warpSize, warp = threadIdx.x / warpSize;

    int value = warp_sum(i < n ? values[i] : 0);
    if (lane == 0) of_warp[warp] = value;
    __syncthreads();

    if (warp == 0) {
        value = warp_sum(lane < blockDim.x / warpSize ? of_warp[lane] : 0);
        if (lane == 0) atomicAdd(total, (unsigned long long)value);
    }
}

int main() {
    const int n = 100000, threads = 256;
    int *values;
    unsigned long long *total;
    cudaMallocManaged(&values, n * sizeof *values);  // one pointer for both sides, so no copies
    cudaMallocManaged(&total, sizeof *total);
    std::iota(values, values + n, 1);
    *total = 0;

    sum<<<(n + threads - 1) / threads, threads>>>(values, n, total);
    cudaDeviceSynchronize();

    bool passed = *total == 1ull * n * (n + 1) / 2;
    std::cout << "1 + 2 + ... + " << n << " = " << *total << "\n" << (passed ? "PASS" : "FAIL") << "\n";
    cudaFree(values);
    cudaFree(total);
    return !passed;
}
