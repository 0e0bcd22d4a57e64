// Two copies and three transposes of 1024 x 1024 floats.
#include "published.h"

#define main run_ladder
#include "../../kernels/transpose.cu"
#undef main

int main() {
    const int n = 1024;
    float *in = device_array<float>(n * n), *out = device_array<float>(n * n);
    dim3 grid(n / TILE, n / TILE), block(TILE, ROWS);
    copy_direct<<<grid, block>>>(in, out, n);
    copy_staged<<<grid, block>>>(in, out, n);
    transpose_direct<<<grid, block>>>(in, out, n);
    transpose_tiled<<<grid, block>>>(in, out, n);
    transpose_padded<<<grid, block>>>(in, out, n);
    return finish();
}
