// The second barrier of the tile loop is missing: a fast thread loads the next tile
// while a slow one still reads this one.
#include <cstdio>

#define TILE 8

__global__ void matmul(const float *a, const float *b, float *c, int n) {
    __shared__ float ta[TILE][TILE];
    __shared__ float tb[TILE][TILE];
    int x = threadIdx.x, y = threadIdx.y;
    int row = blockIdx.y * TILE + y, col = blockIdx.x * TILE + x;
    float sum = 0.0f;
    for (int base = 0; base < n; base += TILE) {
        ta[y][x] = a[row * n + base + x]; // FAULT: race
        tb[y][x] = b[(base + y) * n + col]; // FAULT: race
        __syncthreads();
        for (int k = 0; k < TILE; k++) sum += ta[y][k] * tb[k][x]; // FAULT: race
    }
    c[row * n + col] = sum;
}

int main() {
    const int n = 16;
    float h[n * n];
    for (int i = 0; i < n * n; i++) h[i] = (float)(i % 7);
    float *a, *c;
    cudaMalloc(&a, sizeof h);
    cudaMalloc(&c, sizeof h);
    cudaMemcpy(a, h, sizeof h, cudaMemcpyHostToDevice);
    matmul<<<dim3(n / TILE, n / TILE), dim3(TILE, TILE)>>>(a, a, c, n);
    cudaMemcpy(h, c, sizeof h, cudaMemcpyDeviceToHost);
    printf("%g\n", h[0]);
    cudaFree(a);
    cudaFree(c);
    return 0;
}

// REPAIR: * tb[k][x]; => * tb[k][x]; __syncthreads();
