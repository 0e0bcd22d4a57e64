// Find the largest element of each block's part of `in`, and store it in `out[blockIdx.x]`.
//
// One thread could look at them all while the others wait. A reduction shares the work out as a tree: half of the
// threads each combine two values, then a quarter do, and so on. 256 values take 8 steps, with a barrier after each.
//
// Blocks have 256 threads. The last may reach beyond `n`. The elements may be negative.
// Budgets: on average 12 of a warp's 32 lanes are at work, and a block runs at most 2500 warp instructions.
//
// launch: largest<<<1, 256>>>([-5, -2, -9, -4, -3], zeros(1), 5)
constexpr int BLOCK = 256;

__global__ void largest(const float *in, float *out, int n) {
    // TODO
}
