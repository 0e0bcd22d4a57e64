// This kernel stirs the elements at even places and shakes those at odd places. It is right, but slow. Speed it up.
//
// The 32 threads of a warp run one instruction at a time, together. Where they disagree at a branch, the warp runs
// both sides in turn, each with some lanes idle. A branch on which whole warps agree costs nothing of the kind.
// Nothing says that thread `i` must take element `i`. `minicuda profile scramble.cu` shows the idle lanes.
//
// Blocks have 128 threads, and the launch has at least `n`.
// Budgets: on average 26 of a warp's 32 lanes are at work, and 1000 elements take at most 7500 warp instructions.
//
// launch: scramble<<<1, 128>>>(iota(128), 128, 32)
#include "mixers.h"

__global__ void scramble(unsigned *x, int n, int rounds) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n) return;
    x[i] = i % 2 == 0 ? stir(x[i], rounds) : shake(x[i], rounds);
}
