// C = A times its transpose, where A is m x 32: with strided global loads, through shared tiles, and with the
// transposed tile padded. The size is not stated: m = 4096 fills the GPU many times over.
#include "published.h"

const int TILE = 32;

__global__ void aat_global(const float *a, float *c, int m) {
    int row = blockIdx.y * blockDim.y + threadIdx.y, col = blockIdx.x * blockDim.x + threadIdx.x;
    float sum = 0;
    for (int i = 0; i < TILE; i++) sum += a[row * TILE + i] * a[col * TILE + i];
    c[row * m + col] = sum;
}

template <int PITCH>
__global__ void aat_shared(const float *a, float *c, int m) {
    __shared__ float straight[TILE][TILE], turned[TILE][PITCH];
    int row = blockIdx.y * blockDim.y + threadIdx.y, col = blockIdx.x * blockDim.x + threadIdx.x;
    straight[threadIdx.y][threadIdx.x] = a[row * TILE + threadIdx.x];
    turned[threadIdx.x][threadIdx.y] = a[(blockIdx.x * blockDim.x + threadIdx.y) * TILE + threadIdx.x];
    __syncthreads();
    float sum = 0;
    for (int i = 0; i < TILE; i++) sum += straight[threadIdx.y][i] * turned[i][threadIdx.x];
    c[row * m + col] = sum;
}

int main() {
    const int m = 4096;
    float *a = device_array<float>(m * TILE), *c = device_array<float>(m * m);
    dim3 grid(m / TILE, m / TILE), block(TILE, TILE);
    aat_global<<<grid, block>>>(a, c, m);
    aat_shared<TILE><<<grid, block>>>(a, c, m);
    aat_shared<TILE + 1><<<grid, block>>>(a, c, m);
    return finish();
}
