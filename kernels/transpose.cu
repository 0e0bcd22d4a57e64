// Transposing a matrix, in the steps of Mark Harris's "An Efficient Matrix Transpose in CUDA C/C++". A
// transpose moves the same bytes as a copy, so two copies come first and set the speed to aim for. A block of
// 32 x 8 threads moves a tile of 32 x 32 floats, four per thread.
//
// In `minicuda profile`, watch the sectors per request of the store (steps 3 and 4) and the bank conflicts of
// the shared load (4 and 5).
//
//     minicuda profile kernels/transpose.cu [-- SIDE]
//
// Small size: 64
#include "ladder.h"

const int TILE = 32, ROWS = 8;

// 1. A plain copy. A warp reads part of a row and writes part of a row.
__global__ void copy_direct(const float *in, float *out, int n) {
    int col = blockIdx.x * TILE + threadIdx.x, row = blockIdx.y * TILE + threadIdx.y;
    for (int r = 0; r < TILE; r += ROWS) out[(row + r) * n + col] = in[(row + r) * n + col];
}

// 2. A copy by way of shared memory, which shows that the detour and the barrier cost next to nothing.
__global__ void copy_staged(const float *in, float *out, int n) {
    __shared__ float tile[TILE][TILE];
    int col = blockIdx.x * TILE + threadIdx.x, row = blockIdx.y * TILE + threadIdx.y;
    for (int r = 0; r < TILE; r += ROWS) tile[threadIdx.y + r][threadIdx.x] = in[(row + r) * n + col];
    __syncthreads();
    for (int r = 0; r < TILE; r += ROWS) out[(row + r) * n + col] = tile[threadIdx.y + r][threadIdx.x];
}

// 3. Swap the indices of the store. A warp now writes part of a column: each lane has a 32-byte sector to
// itself, and fills 4 bytes of it.
__global__ void transpose_direct(const float *in, float *out, int n) {
    int col = blockIdx.x * TILE + threadIdx.x, row = blockIdx.y * TILE + threadIdx.y;
    for (int r = 0; r < TILE; r += ROWS) out[col * n + row + r] = in[(row + r) * n + col];
}

// Reads a tile by rows, and writes its columns as the rows of the tile across the diagonal.
template <int PITCH>
__device__ __forceinline__ void transpose_tile(const float *in, float *out, int n) {
    __shared__ float tile[TILE][PITCH];
    int col = blockIdx.x * TILE + threadIdx.x, row = blockIdx.y * TILE + threadIdx.y;
    for (int r = 0; r < TILE; r += ROWS) tile[threadIdx.y + r][threadIdx.x] = in[(row + r) * n + col];
    __syncthreads();
    col = blockIdx.y * TILE + threadIdx.x, row = blockIdx.x * TILE + threadIdx.y;
    for (int r = 0; r < TILE; r += ROWS) out[(row + r) * n + col] = tile[threadIdx.x][threadIdx.y + r];
}

// 4. Turn the tile in shared memory, so that both global accesses are coalesced. But a column of the tile
// lies in a single bank, and reading it takes 32 passes.
__global__ void transpose_tiled(const float *in, float *out, int n) { transpose_tile<TILE>(in, out, n); }

// 5. One unused word per row moves each row along by a bank, so a column covers all 32.
__global__ void transpose_padded(const float *in, float *out, int n) { transpose_tile<TILE + 1>(in, out, n); }

int main(int argc, char **argv) {
    int n = size_argument(argc, argv, 1024, TILE, 16384);
    std::vector<float> matrix = random_values<float>(n * n, 1 << 16), transposed(n * n);
    for (int row = 0; row < n; row++) {
        for (int col = 0; col < n; col++) transposed[col * n + row] = matrix[row * n + col];
    }
    DeviceArray<float> in(matrix);

    Ladder ladder;
    auto step = [&](const char *name, void (*kernel)(const float *, float *, int), const auto &want) {
        DeviceArray<float> out(n * n);
        float ms = time_launch([&] { kernel<<<dim3(n / TILE, n / TILE), dim3(TILE, ROWS)>>>(in, out, n); });
        ladder.report(name, ms, 8.0 * n * n, "GB/s", out.read() == want);
    };
    step("copy", copy_direct, matrix);
    step("copy through shared memory", copy_staged, matrix);
    step("direct transpose", transpose_direct, transposed);
    step("transpose through a tile", transpose_tiled, transposed);
    step("transpose through a padded tile", transpose_padded, transposed);
    return ladder.finish();
}
