// Square each of the `n` elements of `x`, in place.
//
// A block has at most 1024 threads, so a longer array needs several blocks. `threadIdx.x` starts again at 0 in each.
// `blockIdx.x` says which block this is, and `blockDim.x` how many threads each has.
//
// The launch has at least `n` threads, in blocks of any size. Those left over must touch nothing.
//
// launch: square<<<3, 4>>>(iota(10), 10)
__global__ void square(float *x, int n) {
    // TODO
}
