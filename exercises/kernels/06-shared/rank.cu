// Rank each score within its block: `ranks[i]` is how many of that block's scores are greater than `scores[i]`.
//
// Every thread needs all of its block's scores, and global memory is slow. An array declared `__shared__` is on the
// chip, and each block has its own. Let each thread copy one score into it, and then call `__syncthreads()`, which
// waits until the whole block has got that far. After that, any thread can read any of them.
//
// Blocks have at most 128 threads, and there is exactly one thread for each score.
// Budget: two loads from global memory for each score. One is enough, if `scores` is not read in a loop.
//
// launch: rank_scores<<<2, 4>>>([5, 9, 1, 7, 2, 2, 8, 0], zeros(8))
__global__ void rank_scores(const int *scores, int *ranks) {
    // TODO
}
