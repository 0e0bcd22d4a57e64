// Subtract from each element the mean of the 32 elements that its warp has.
//
// The lanes of a warp can read each other's variables, with no shared memory and no barrier.
// `__shfl_xor_sync(0xffffffff, v, d)` gives the `v` of the lane whose number is this lane's XOR `d`. The first argument
// is the mask of the lanes that take part, and all of those must make the call. `__shfl_down_sync` reads from `d` lanes
// further up, and `__shfl_sync` from lane `d`.
//
// Blocks are whole warps, and there is exactly one thread for each element.
// Budgets: no shared memory, no atomics, and two loads from global memory for each element. One is enough.
//
// launch: centre<<<1, 32>>>(iota(32), zeros(32))
__global__ void centre(const float *in, float *out) {
    // TODO
}
