// Matrix multiplication with tiles in shared memory, and a 4 x 4 tile of the result in each thread's registers.
#include "bench.h"

#define TILE 64
#define DEPTH 16
#define EACH 4
#define THREADS (TILE / EACH * TILE / EACH)

__global__ void matmul_registers(const float *a, const float *b, float *c, int n) {
    __shared__ float tile_a[TILE][DEPTH], tile_b[DEPTH][TILE];
    int tid = threadIdx.x, tx = tid % (TILE / EACH), ty = tid / (TILE / EACH);
    int top = blockIdx.y * TILE, left = blockIdx.x * TILE;
    float sums[EACH][EACH] = {};
    for (int start = 0; start < n; start += DEPTH) {
        for (int i = tid; i < TILE * DEPTH; i += THREADS) {
            tile_a[i / DEPTH][i % DEPTH] = a[(top + i / DEPTH) * n + start + i % DEPTH];
            tile_b[i / TILE][i % TILE] = b[(start + i / TILE) * n + left + i % TILE];
        }
        __syncthreads();
        for (int k = 0; k < DEPTH; k++) {
            float from_a[EACH], from_b[EACH];
            for (int i = 0; i < EACH; i++) from_a[i] = tile_a[ty * EACH + i][k];
            for (int j = 0; j < EACH; j++) from_b[j] = tile_b[k][tx * EACH + j];
            for (int i = 0; i < EACH; i++)
                for (int j = 0; j < EACH; j++) sums[i][j] += from_a[i] * from_b[j];
        }
        __syncthreads();
    }
    for (int i = 0; i < EACH; i++)
        for (int j = 0; j < EACH; j++) c[(top + ty * EACH + i) * n + left + tx * EACH + j] = sums[i][j];
}

int main() {
    const int n = 768;
    std::vector<float> a = uniform(n * n), b = uniform(n * n);
    float *d_a = upload(a), *d_b = upload(b), *d_c = upload(a);
    float ms = best_ms([&] { matmul_registers<<<dim3(n / TILE, n / TILE), THREADS>>>(d_a, d_b, d_c, n); });

    std::vector<float> c = download(d_c, n * n);
    for (int i = 0; i < n * n; i += 37) {
        double want = 0;
        for (int k = 0; k < n; k++) want += (double)a[i / n * n + k] * b[k * n + i % n];
        expect_near(c[i], want, 1e-3, i);
    }
    printf("best_ms %.4f\n", ms);
}
