// C = A B, where A is m x 32 and B is 32 x n, with neither, one and both operands staged in shared memory.
// The size is not stated: m = n = 4096 fills the GPU many times over.
#include "published.h"

const int TILE = 32;

__global__ void ab_global(const float *a, const float *b, float *c, int n) {
    int row = blockIdx.y * blockDim.y + threadIdx.y, col = blockIdx.x * blockDim.x + threadIdx.x;
    float sum = 0;
    for (int i = 0; i < TILE; i++) sum += a[row * TILE + i] * b[i * n + col];
    c[row * n + col] = sum;
}

__global__ void ab_a_shared(const float *a, const float *b, float *c, int n) {
    __shared__ float tile_a[TILE][TILE];
    int row = blockIdx.y * blockDim.y + threadIdx.y, col = blockIdx.x * blockDim.x + threadIdx.x;
    tile_a[threadIdx.y][threadIdx.x] = a[row * TILE + threadIdx.x];
    __syncwarp();  // a warp reads only the row that it wrote
    float sum = 0;
    for (int i = 0; i < TILE; i++) sum += tile_a[threadIdx.y][i] * b[i * n + col];
    c[row * n + col] = sum;
}

__global__ void ab_both_shared(const float *a, const float *b, float *c, int n) {
    __shared__ float tile_a[TILE][TILE], tile_b[TILE][TILE];
    int row = blockIdx.y * blockDim.y + threadIdx.y, col = blockIdx.x * blockDim.x + threadIdx.x;
    tile_a[threadIdx.y][threadIdx.x] = a[row * TILE + threadIdx.x];
    tile_b[threadIdx.y][threadIdx.x] = b[threadIdx.y * n + col];
    __syncthreads();
    float sum = 0;
    for (int i = 0; i < TILE; i++) sum += tile_a[threadIdx.y][i] * tile_b[i][threadIdx.x];
    c[row * n + col] = sum;
}

int main() {
    const int n = 4096;
    float *a = device_array<float>(n * TILE), *b = device_array<float>(TILE * n);
    float *c = device_array<float>(n * n);
    dim3 grid(n / TILE, n / TILE), block(TILE, TILE);
    ab_global<<<grid, block>>>(a, b, c, n);
    ab_a_shared<<<grid, block>>>(a, b, c, n);
    ab_both_shared<<<grid, block>>>(a, b, c, n);
    return finish();
}
