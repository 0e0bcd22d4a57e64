// After a fault every call fails, and not even exit(0) makes the program a success.
#include <assert.h>
#include <stdio.h>

__global__ void check(int n) {
    printf("checking\n");  // OUTPUT: checking
    assert(n > 0);         // FAILS: assert
}

int main() {
    check<<<1, 1>>>(0);
    void *memory;
    int codes[] = {cudaDeviceSynchronize(), cudaGetLastError(), cudaGetLastError(), cudaMalloc(&memory, 4)};
    printf("%d %d %d %d\n", codes[0], codes[1], codes[2], codes[3]);  // OUTPUT: 710 710 710 710
    exit(0);
}
