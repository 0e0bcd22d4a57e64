// A stencil: each output is computed from a cross of 17 inputs, four to each side of the centre. Neighbouring
// outputs share most of their inputs, and the steps differ in where the shared ones are kept: in the cache,
// in shared memory or in registers.
//
// In `minicuda profile`, watch the sectors per request (steps 1 and 2) and the number of global loads (2 to
// 4). The traffic to DRAM hardly changes, so on a GPU with a good L1 cache step 3 gains less than its loads
// suggest.
//
//     minicuda profile kernels/stencil.cu [-- SIDE]
//
// Small size: 64
#include "ladder.h"

const int RADIUS = 4, WIDTH = 32, HEIGHT = 8, STRIP = 8;

// The output is n x n. The input has a border of RADIUS all round, so no thread needs a special case.
__host__ __device__ __forceinline__ int input_pitch(int n) { return n + 2 * RADIUS; }

__host__ __device__ __forceinline__ const float *input_at(const float *in, int n, int row, int col) {
    return in + (row + RADIUS) * input_pitch(n) + col + RADIUS;
}

__host__ __device__ __forceinline__ float cross(const float *centre, int pitch) {
    float sum = -4 * RADIUS * centre[0];
    for (int r = 1; r <= RADIUS; r++) sum += centre[-r] + centre[r] + centre[-r * pitch] + centre[r * pitch];
    return sum;
}

// 1. One thread per output, with `threadIdx.x` picking the row. All 17 loads run down columns.
__global__ void stencil_by_columns(const float *in, float *out, int n) {
    int row = blockIdx.x * WIDTH + threadIdx.x, col = blockIdx.y * HEIGHT + threadIdx.y;
    out[row * n + col] = cross(input_at(in, n, row, col), input_pitch(n));
}

// 2. Let it pick the column. The loads are coalesced, and most of them hit in the L1 cache.
__global__ void stencil_by_rows(const float *in, float *out, int n) {
    int col = blockIdx.x * WIDTH + threadIdx.x, row = blockIdx.y * HEIGHT + threadIdx.y;
    out[row * n + col] = cross(input_at(in, n, row, col), input_pitch(n));
}

// 3. Stage the block's inputs in shared memory, along with the halo around them. With so small a tile the
// halo is the larger part: 2.5 global loads per output remain.
__global__ void stencil_tiled(const float *in, float *out, int n) {
    const int ROWS = HEIGHT + 2 * RADIUS, COLS = WIDTH + 2 * RADIUS;
    __shared__ float tile[ROWS * COLS];
    int left = blockIdx.x * WIDTH, top = blockIdx.y * HEIGHT;
    for (int i = threadIdx.y * WIDTH + threadIdx.x; i < ROWS * COLS; i += WIDTH * HEIGHT) {
        tile[i] = *input_at(in, n, top - RADIUS + i / COLS, left - RADIUS + i % COLS);
    }
    __syncthreads();
    const float *centre = &tile[(threadIdx.y + RADIUS) * COLS + threadIdx.x + RADIUS];
    out[(top + threadIdx.y) * n + left + threadIdx.x] = cross(centre, COLS);
}

// 4. Back to the cache, but give each thread a strip of 8 outputs, one above the other. Their vertical arms
// overlap, and are loaded once into registers: 10 loads per output, and no barrier.
__global__ void stencil_strips(const float *in, float *out, int n) {
    int col = blockIdx.x * WIDTH + threadIdx.x, top = (blockIdx.y * HEIGHT + threadIdx.y) * STRIP;
    float column[STRIP + 2 * RADIUS];
#pragma unroll
    for (int i = 0; i < STRIP + 2 * RADIUS; i++) column[i] = *input_at(in, n, top - RADIUS + i, col);
#pragma unroll
    for (int i = 0; i < STRIP; i++) {
        const float *centre = input_at(in, n, top + i, col);
        float sum = -4 * RADIUS * column[RADIUS + i];
#pragma unroll
        for (int r = 1; r <= RADIUS; r++) {
            sum += centre[-r] + centre[r] + column[RADIUS + i - r] + column[RADIUS + i + r];
        }
        out[(top + i) * n + col] = sum;
    }
}

int main(int argc, char **argv) {
    int n = size_argument(argc, argv, 1024, HEIGHT * STRIP, 16384), pitch = input_pitch(n);
    std::vector<float> values = random_values<float>(pitch * pitch, 100), want(n * n);
    for (int i = 0; i < n * n; i++) want[i] = cross(input_at(values.data(), n, i / n, i % n), pitch);
    DeviceArray<float> in(values);

    Ladder ladder;
    auto step = [&](const char *name, void (*kernel)(const float *, float *, int), int per_thread) {
        DeviceArray<float> out(n * n);
        dim3 grid(n / WIDTH, n / HEIGHT / per_thread), block(WIDTH, HEIGHT);
        float ms = time_launch([&] { kernel<<<grid, block>>>(in, out, n); });
        ladder.report(name, ms, 8.0 * n * n, "GB/s", out.read() == want);
    };
    step("lanes down a column", stencil_by_columns, 1);
    step("lanes along a row", stencil_by_rows, 1);
    step("tile with a halo", stencil_tiled, 1);
    step("strips in registers", stencil_strips, STRIP);
    return ladder.finish();
}
