// A generic pointer has the same value in every thread, yet points at each thread's own variable.
#include <stdio.h>

__global__ void through_pointer(int *out, bool use_global) {
    int mine = 3 * threadIdx.x;
    int *pointer = use_global ? out : &mine;
    *pointer += 1;
    out[threadIdx.x] = *pointer;
}

int main() {
    int *out, wrong = 0;
    cudaMallocManaged(&out, 64 * sizeof(int));
    through_pointer<<<1, 64>>>(out, false);
    cudaDeviceSynchronize();
    for (int t = 0; t < 64; t++) wrong += out[t] != 3 * t + 1;
    puts(wrong ? "FAIL" : "PASS");
    return wrong;
}
