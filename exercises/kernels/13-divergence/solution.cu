#include "mixers.h"

__global__ void scramble(unsigned *x, int n, int rounds) {
    // The first two warps of a block take its even elements, and the other two its odd ones.
    int is_odd = threadIdx.x / 64;
    int i = blockIdx.x * 128 + threadIdx.x % 64 * 2 + is_odd;
    if (i < n) x[i] = is_odd ? shake(x[i], rounds) : stir(x[i], rounds);
}
