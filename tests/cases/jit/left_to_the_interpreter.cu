// Kernels in which threads wait for each other outside a barrier. Compiled code would hang or mix them up.
// FALLBACK
#include <stdio.h>

__global__ void exchange_across_a_branch(int *out) {
    int lane = threadIdx.x, got;
    if (lane < 16)
        got = __shfl_sync(0xffffffff, lane, 20);
    else
        got = 2 * __shfl_sync(0xffffffff, 100 + lane, 3);
    out[lane] = got;
}

__global__ void wait_for_a_later_warp(int *out) {
    __shared__ volatile int flag;
    if (threadIdx.x == 0) flag = 0;
    __syncthreads();
    if (threadIdx.x == 255) flag = 7;
    if (threadIdx.x == 0) {
        while (flag == 0) {}
        out[32] = flag;
    }
}

__global__ void lock_within_a_warp(int *lock, volatile int *count) {
    while (atomicCAS(lock, 0, 1) != 0) {}
    *count = *count + 1;
    __threadfence();
    atomicExch(lock, 0);
}

int main() {
    int *out;
    cudaMallocManaged(&out, 35 * sizeof(int));
    cudaMemset(out, 0, 35 * sizeof(int));
    exchange_across_a_branch<<<1, 32>>>(out);
    wait_for_a_later_warp<<<1, 256>>>(out);
    lock_within_a_warp<<<2, 48>>>(out + 33, out + 34);
    cudaDeviceSynchronize();
    bool ok = out[0] == 120 && out[31] == 6 && out[32] == 7 && out[34] == 96;
    puts(ok ? "PASS" : "FAIL");
    return !ok;
}
