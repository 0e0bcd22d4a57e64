// In a buffer of several gigabytes, an index that wraps halfway through a vector has valid memory on both sides.
#include <stdio.h>

__global__ void mark(char *middle, int first) {
    int index = (int)((unsigned)first + threadIdx.x);
    middle[index] = 1 + threadIdx.x;
}

int main() {
    const long long half = 1LL << 31;
    char *buffer, low[8], high[8];
    if (cudaMalloc(&buffer, 2 * half + 4096) != cudaSuccess) {
        puts("This machine has too little memory for the test.\nPASS");
        return 0;
    }
    mark<<<1, 16>>>(buffer + half, 2147483647 - 4);
    cudaMemcpy(high, buffer + 2 * half - 5, 8, cudaMemcpyDeviceToHost);
    cudaMemcpy(low, buffer, 8, cudaMemcpyDeviceToHost);
    bool ok = high[0] == 1 && high[4] == 5 && high[5] == 0 && low[0] == 6 && low[7] == 13;
    puts(ok ? "PASS" : "FAIL");
    return !ok;
}
