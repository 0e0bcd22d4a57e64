// Threads that wait at different barriers are released together, even in different rounds of a loop.
#include <stdio.h>

const int THREADS = 70;

__global__ void stagger(int *out) {
    int t = threadIdx.x, seen = 0;
    for (int k = 0; k < 3; k++) {
        if (t & 1) __syncthreads();
        seen = seen * 10 + k;
        __syncthreads();
    }
    out[t] = seen;
}

// The last threads leave the loop a round early, and wait at the barrier after it.
__global__ void ragged(const int *in, int *sum, int n) {
    int mine = 0;
    for (int i = threadIdx.x; i < n; i += blockDim.x) {
        mine += in[i];
        __syncthreads();
    }
    atomicAdd(sum, mine);
    __syncthreads();
}

int main() {
    int *out, *sum, wrong = 0;
    cudaMallocManaged(&out, 200 * sizeof(int));
    cudaMallocManaged(&sum, sizeof(int));
    stagger<<<1, THREADS>>>(out);
    cudaDeviceSynchronize();
    for (int t = 0; t < THREADS; t++) wrong += out[t] != 12;
    for (int i = 0; i < 200; i++) out[i] = i;
    *sum = 0;
    ragged<<<1, THREADS>>>(out, sum, 200);
    cudaDeviceSynchronize();
    wrong += *sum != 199 * 100;
    puts(wrong ? "FAIL" : "PASS");
    return wrong;
}

// UNSOUND: its barriers diverge.
