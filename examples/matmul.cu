// Tiled matrix multiplication: each block stages tiles of A and B in shared memory, so that every value it
// fetches from global memory is used TILE times.
//
//     minicuda run examples/matmul.cu [-- SIZE]
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#define TILE 16

#define CHECK(call)                                                                     \
    do {                                                                                \
        cudaError_t status = (call);                                                    \
        if (status != cudaSuccess) {                                                    \
            fprintf(stderr, "%s:%d: %s\n", __FILE__, __LINE__, cudaGetErrorString(status)); \
            exit(1);                                                                    \
        }                                                                               \
    } while (0)

__global__ void matmul(const float *a, const float *b, float *c, int n) {
    __shared__ float tile_a[TILE][TILE];
    __shared__ float tile_b[TILE][TILE];
    int tx = threadIdx.x, ty = threadIdx.y;
    int row = blockIdx.y * TILE + ty;
    int col = blockIdx.x * TILE + tx;

    float sum = 0;
    for (int start = 0; start < n; start += TILE) {
        tile_a[ty][tx] = row < n && start + tx < n ? a[row * n + start + tx] : 0;
        tile_b[ty][tx] = col < n && start + ty < n ? b[(start + ty) * n + col] : 0;
        __syncthreads();  // the tiles are full
        for (int k = 0; k < TILE; k++) sum += tile_a[ty][k] * tile_b[k][tx];
        __syncthreads();  // and everyone has finished with them
    }
    if (row < n && col < n) c[row * n + col] = sum;
}

// Draws the matrix, with denser characters for larger elements.
static void draw(const float *m, int n) {
    const char shades[] = " .:-=+*#%@";
    float low = m[0], high = m[0];
    for (int i = 0; i < n * n; i++) low = fminf(low, m[i]), high = fmaxf(high, m[i]);
    for (int y = 0; y < 16; y++) {
        printf("    |");
        for (int x = 0; x < 48; x++) {
            float value = m[y * n / 16 * n + x * n / 48];
            putchar(shades[(int)(9.99f * (value - low) / (high - low + 1e-6f))]);
        }
        printf("|\n");
    }
}

int main(int argc, char **argv) {
    int n = argc > 1 ? atoi(argv[1]) : 256;
    if (n < 1 || n > 16384) {
        fprintf(stderr, "the size must be from 1 to 16384\n");
        return 2;
    }
    size_t bytes = sizeof(float) * n * n;
    float *a = (float *)malloc(bytes), *b = (float *)malloc(bytes), *c = (float *)malloc(bytes);
    // Each row of A and each column of B is a wave. Their product is large where two waves are in step.
    for (int i = 0; i < n; i++) {
        float position = 2.0f * i / n - 1;
        for (int k = 0; k < n; k++) {
            a[i * n + k] = cosf(2 * M_PI * k / n + 7 * position * position);
            b[k * n + i] = cosf(2 * M_PI * k / n - 7 * position * position);
        }
    }

    float *d_a, *d_b, *d_c;
    CHECK(cudaMalloc(&d_a, bytes));
    CHECK(cudaMalloc(&d_b, bytes));
    CHECK(cudaMalloc(&d_c, bytes));
    CHECK(cudaMemcpy(d_a, a, bytes, cudaMemcpyHostToDevice));
    CHECK(cudaMemcpy(d_b, b, bytes, cudaMemcpyHostToDevice));

    dim3 block(TILE, TILE), grid((n + TILE - 1) / TILE, (n + TILE - 1) / TILE);
    cudaEvent_t start, stop;
    CHECK(cudaEventCreate(&start));
    CHECK(cudaEventCreate(&stop));
    CHECK(cudaEventRecord(start));
    matmul<<<grid, block>>>(d_a, d_b, d_c, n);
    CHECK(cudaGetLastError());
    CHECK(cudaEventRecord(stop));
    CHECK(cudaMemcpy(c, d_c, bytes, cudaMemcpyDeviceToHost));
    float ms;
    CHECK(cudaEventElapsedTime(&ms, start, stop));

    // Check up to 64 whole rows against the host.
    double worst = 0;
    for (int row = 0; row < n; row += (n + 63) / 64) {
        for (int col = 0; col < n; col++) {
            double want = 0;
            for (int k = 0; k < n; k++) want += (double)a[row * n + k] * b[k * n + col];
            double error = fabs(c[row * n + col] - want);
            if (!(error <= worst)) worst = error;
        }
    }

    printf("C = A x B, %d x %d, in %u x %u blocks of %u x %u threads\n\n", n, n, grid.x, grid.y, block.x, block.y);
    draw(c, n);
    printf("\n%.2f ms, %.1f GFLOP/s, largest error %.1e\n", ms, 2e-6 * n * n * n / ms, worst);
    bool passed = worst <= 1e-4 * n;
    puts(passed ? "PASS" : "FAIL");

    cudaFree(d_a), cudaFree(d_b), cudaFree(d_c);
    free(a), free(b), free(c);
    return !passed;
}
