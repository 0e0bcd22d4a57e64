// A kernel's output appears when the host waits: not when the kernel runs.
#include <stdio.h>

__global__ void say(int n) { printf("device %d\n", n); }

int main() {
    say<<<1, 1>>>(1);
    puts("host 1");           // OUTPUT: host 1
    say<<<1, 1>>>(2);
    puts("host 2");           // OUTPUT: host 2
    cudaDeviceSynchronize();  // OUTPUT: device 1
                              // OUTPUT: device 2
    say<<<1, 1>>>(3);
    puts("host 3");           // OUTPUT: host 3
}                             // OUTPUT: device 3
