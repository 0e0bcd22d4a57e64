// Add each of the `n` elements of `x` to the same element of `total`.
//
// A kernel need not have a thread for each element. In a grid-stride loop, each thread starts at its own index and
// then jumps ahead by the number of threads in the grid. `gridDim.x` is the number of blocks.
//
// The launch may have any number of threads: fewer than `n`, or more.
//
// launch: accumulate<<<2, 2>>>(iota(10), ones(10), 10)
__global__ void accumulate(const int *x, int *total, int n) {
    // TODO
}
