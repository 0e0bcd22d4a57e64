// The host prints straight from device memory, without copying it back.
#include <cstdio>

__global__ void squares(int *out) {
    out[threadIdx.x] = threadIdx.x * threadIdx.x;
}

int main() {
    const int n = 32;
    int *d_out;
    cudaMalloc(&d_out, n * sizeof(int));
    squares<<<1, n>>>(d_out);
    cudaDeviceSynchronize();
    for (int i = 0; i < 4; i++) {
        printf("%d\n", d_out[i]); // FAULT: device-pointer
    }
    cudaFree(d_out);
    return 0;
}

// REPAIR: cudaMalloc( => cudaMallocManaged(
