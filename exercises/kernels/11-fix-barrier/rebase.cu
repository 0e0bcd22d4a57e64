// This kernel subtracts the first element of each block from all of that block's elements. It has a bug. Fix it.
//
// `__syncthreads()` waits for the whole block, so the whole block must reach the same one. Where only some threads do,
// a GPU may hang, or let them through too soon, or seem to work. `minicuda check rebase.cu` tells you.
//
// The launch has at least `n` threads, and every block has at least one element.
//
// launch: rebase<<<1, 64>>>([10, 11, 13, 16, 20], 5)
__global__ void rebase(int *x, int n) {
    __shared__ int base;
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (threadIdx.x == 0) {
        base = x[i];
        __syncthreads();
    } else {
        __syncthreads();
    }
    if (i < n) x[i] -= base;
}
