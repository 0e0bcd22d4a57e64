// Find the running totals within each block: `out[i]` is the sum of `in` from the start of the block up to and
// including `i`. So [3, 1, 4, 1] gives [3, 4, 8, 9].
//
// Each total seems to need the one before it, but doubling breaks the chain. If every element adds the one 1 to its
// left, then the one 2 to its left, then 4, and so on, all 256 totals are ready after 8 steps.
//
// Blocks have 256 threads. The last may reach beyond `n`.
// Budgets: on average 12 of a warp's 32 lanes are at work, each element is loaded from global memory at most twice,
// and a block makes at most 600 requests to shared memory.
//
// launch: running_totals<<<1, 256>>>([3, 1, 4, 1], zeros(4), 4)
constexpr int BLOCK = 256;

__global__ void running_totals(const int *in, int *out, int n) {
    // TODO
}
