// The smallest whole program: two blocks of three threads introduce themselves.
#include <stdio.h>

__global__ void hello() {
    printf("Hello from thread %d of block %d\n", threadIdx.x, blockIdx.x);
}

int main() {
    hello<<<2, 3>>>();
    cudaDeviceSynchronize();  // a kernel's output appears when the host waits for it
    return 0;
}

// OUTPUT: Hello from thread 2 of block 1
