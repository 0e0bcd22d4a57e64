// Transposing 4096 x 4096 doubles, one per thread: directly, through a tile, and through a padded tile. As in
// the measured run, the grid has a spare row and column of blocks, which the bounds checks turn away.
#include "published.h"

const int TILE = 32;

__global__ void transpose_direct(const double *in, double *out, int n) {
    int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
    if (x < n && y < n) out[y * n + x] = in[x * n + y];
}

template <int PITCH>
__global__ void transpose_tiled(const double *in, double *out, int n) {
    __shared__ double tile[TILE][PITCH];
    int left = blockIdx.x * blockDim.x, top = blockIdx.y * blockDim.y;
    int x = left + threadIdx.x, y = top + threadIdx.y;
    bool is_inside = x < n && y < n;
    if (is_inside) tile[threadIdx.x][threadIdx.y] = in[y * n + x];
    __syncthreads();
    if (is_inside) out[(left + threadIdx.y) * n + top + threadIdx.x] = tile[threadIdx.y][threadIdx.x];
}

int main() {
    const int n = 4096;
    double *in = device_array<double>(n * n), *out = device_array<double>(n * n);
    dim3 grid(n / TILE + 1, n / TILE + 1), block(TILE, TILE);
    transpose_direct<<<grid, block>>>(in, out, n);
    transpose_tiled<TILE><<<grid, block>>>(in, out, n);
    transpose_tiled<TILE + 1><<<grid, block>>>(in, out, n);
    return finish();
}
