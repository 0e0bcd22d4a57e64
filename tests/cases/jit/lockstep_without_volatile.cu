// A race by the rules, but one that hardware and the interpreter forgive: a warp's steps stay in order.
#include <stdio.h>

__global__ void warp_sum(int *out) {
    __shared__ int part[64];
    int t = threadIdx.x;
    part[t] = t;
    __syncthreads();
    if (t < 32) {
        for (int gap = 32; gap > 0; gap /= 2) part[t] += part[t + gap];
        if (t == 0) *out = part[0];
    }
}

int main() {
    int *out;
    cudaMallocManaged(&out, sizeof(int));
    warp_sum<<<1, 64>>>(out);
    cudaDeviceSynchronize();
    puts(*out == 63 * 32 ? "PASS" : "FAIL");
    return *out != 63 * 32;
}

// UNSOUND: it relies on lockstep.
