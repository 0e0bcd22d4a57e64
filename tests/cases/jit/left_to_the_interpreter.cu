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

__global__ void exchange_with_a_computed_mask(int *out) {
    unsigned mask = __ballot_sync(0xffffffff, threadIdx.x < 32);
    if (threadIdx.x & 1)
        out[threadIdx.x] = __shfl_xor_sync(mask, 5, 1);
    else
        out[threadIdx.x] = -__shfl_xor_sync(mask, 9, 1);
}

__global__ void test_then_lock(int *lock, volatile int *count) {
    for (;;) {
        int seen = *(volatile int *)lock;
        if (seen == 0 && atomicCAS(lock, seen, 1) == seen) break;
    }
    *count = *count + 1;
    __threadfence();
    atomicExch(lock, 0);
}

__global__ void poll_with_a_time_out(volatile int *flag, int *out) {
    if (threadIdx.x == 255) *flag = 1;
    for (int tries = 0; threadIdx.x == 0 && tries < 1000000; tries++)
        if (*flag) { *out = 1; break; }
}

int main() {
    int *out;
    cudaMallocManaged(&out, 96 * sizeof(int));
    cudaMemset(out, 0, 96 * sizeof(int));
    exchange_across_a_branch<<<1, 32>>>(out);
    wait_for_a_later_warp<<<1, 256>>>(out);
    lock_within_a_warp<<<2, 48>>>(out + 33, out + 34);
    test_then_lock<<<1, 40>>>(out + 33, out + 35);
    poll_with_a_time_out<<<1, 256>>>(out + 36, out + 37);
    exchange_with_a_computed_mask<<<1, 32>>>(out + 64);
    cudaDeviceSynchronize();
    bool ok = out[0] == 120 && out[31] == 6 && out[32] == 7 && out[34] == 96;
    ok = ok && out[35] == 40 && out[37] == 1 && out[64] == -5 && out[65] == 9;
    puts(ok ? "PASS" : "FAIL");
    return !ok;
}
