// The first pass of the seven reductions, over 2^22 ints. The grid of the last is not stated: 64 blocks are
// four for each SM of a G80.
#include "published.h"

#define main run_ladder
#include "../../kernels/reduction.cu"
#undef main

int main() {
    const int n = 1 << 22, blocks = n / BLOCK;
    int *in = device_array<int>(n), *out = device_array<int>(blocks);
    reduce_divergent<<<blocks, BLOCK>>>(in, out, n);
    reduce_strided<<<blocks, BLOCK>>>(in, out, n);
    reduce_sequential<<<blocks, BLOCK>>>(in, out, n);
    reduce_add_on_load<<<blocks / 2, BLOCK>>>(in, out, n);
    reduce_last_warp<<<blocks / 2, BLOCK>>>(in, out, n);
    reduce_unrolled<<<blocks / 2, BLOCK>>>(in, out, n);
    reduce_grid_stride<<<64, BLOCK>>>(in, out, n);
    return finish();
}
