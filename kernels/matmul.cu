// C = alpha A B + beta C in ten steps, with the tile shapes of Simon Boehm's "How to Optimize a CUDA Matmul
// Kernel for cuBLAS-like Performance". Every step does the same multiply-adds. What changes is how often a
// value is used once it has been fetched: first from shared memory, then from registers.
//
// In `minicuda profile`, watch the sectors per request (steps 1 and 2), the loads per multiply-add (3 to 6),
// the bank conflicts (5 to 10), and the registers, which buy speed at the price of occupancy.
//
//     minicuda profile kernels/matmul.cu [-- SIZE]
//
// At the default size the last six steps have only 64 blocks. They need about 2048 to
// fill a GPU. The sides of C are SIZE rounded up to a multiple of 128.
//
// Small size: 32
#include "ladder.h"

// A is m x k, B is k x n and C is m x n, each stored by rows.
struct Gemm {
    int m, n, k;
    float alpha, beta;
    const float *a, *b;
    float *c;
};

template <typename Index>
__device__ __forceinline__ void write_result(const Gemm &g, Index row, Index col, float sum) {
    float &c = g.c[row * g.n + col];
    c = g.alpha * sum + g.beta * c;
}

template <typename Index>
__device__ __forceinline__ void compute_element(const Gemm &g, Index row, Index col) {
    if (row >= g.m || col >= g.n) return;
    float sum = 0;
    for (int i = 0; i < g.k; i++) sum += g.a[row * g.k + i] * g.b[i * g.n + col];
    write_result(g, row, col, sum);
}

// 1. One thread per element of C. `threadIdx.x` picks the row, so a warp reads 32 different rows of A.
__global__ void matmul_naive(Gemm g) {
    unsigned row = blockIdx.x * blockDim.x + threadIdx.x, col = blockIdx.y * blockDim.y + threadIdx.y;
    compute_element(g, row, col);
}

// 2. Let the lanes take neighbouring columns. A warp now reads one value of A and adjacent values of B.
__global__ void matmul_coalesced(Gemm g) {
    int row = blockIdx.x * 32 + threadIdx.x / 32, col = blockIdx.y * 32 + threadIdx.x % 32;
    compute_element(g, row, col);
}

// 3. Stage 32 x 32 tiles in shared memory, so that a value fetched from global memory is used 32 times. Each
// multiply-add still needs two operands from shared memory.
__global__ void matmul_shared(Gemm g) {
    __shared__ float tile_a[32][32], tile_b[32][32];
    int y = threadIdx.x / 32, x = threadIdx.x % 32;
    int row = blockIdx.x * 32 + y, col = blockIdx.y * 32 + x;
    const float *a = g.a + row * g.k + x, *b = g.b + y * g.n + col;

    float sum = 0;
    for (int done = 0; done < g.k; done += 32, a += 32, b += 32 * g.n) {
        tile_a[y][x] = *a;
        tile_b[y][x] = *b;
        __syncthreads();  // the tiles are full
        for (int d = 0; d < 32; d++) sum += tile_a[y][d] * tile_b[d][x];
        __syncthreads();  // and everyone has finished with them
    }
    write_result(g, row, col, sum);
}

// 4. Give each of 512 threads a column of 8 results in a 64 x 64 tile. A value of B, once in a register,
// serves all 8: that is 9 operands for 8 multiply-adds.
__global__ void matmul_columns(Gemm g) {
    __shared__ float tile_a[64][8], tile_b[8][64];
    int top = blockIdx.y * 64, left = blockIdx.x * 64;
    int y = threadIdx.x / 64, x = threadIdx.x % 64;
    int a_row = threadIdx.x / 8, a_col = threadIdx.x % 8;
    const float *a = g.a + (top + a_row) * g.k + a_col, *b = g.b + y * g.n + left + x;

    float sum[8] = {};
    for (int done = 0; done < g.k; done += 8, a += 8, b += 8 * g.n) {
        tile_a[a_row][a_col] = *a;
        tile_b[y][x] = *b;
        __syncthreads();
        for (int d = 0; d < 8; d++) {
            float from_b = tile_b[d][x];
            for (int i = 0; i < 8; i++) sum[i] += tile_a[8 * y + i][d] * from_b;
        }
        __syncthreads();
    }
    for (int i = 0; i < 8; i++) write_result(g, top + 8 * y + i, left + x, sum[i]);
}

// From here on a block computes a SIDE x SIDE tile of C, and the steps are built from the same parts: a
// layout for each of the two tiles in shared memory, and the patch of C that a thread keeps in registers.
const int SIDE = 128;

// A tile stored by rows, with PAD unused words after each.
template <int ROWS, int COLS, int PAD = 0>
struct alignas(16) ByRows {
    static const int rows = ROWS, cols = COLS;
    float cell[ROWS][COLS + PAD];

    // The value `i` places to the right of `col`.
    __device__ __forceinline__ float get(int row, int col, int i = 0) const { return cell[row][col + i]; }
    __device__ __forceinline__ void put(int row, int col, float value) { cell[row][col] = value; }
    __device__ __forceinline__ void put(int row, int col, float4 v) {
        float *to = &cell[row][col];
        if constexpr (PAD % 4 == 0) *(float4 *)to = v;
        else to[0] = v.x, to[1] = v.y, to[2] = v.z, to[3] = v.w;  // a float4 must be aligned to 16 bytes
    }
};

// A tile stored by columns.
template <int ROWS, int COLS>
struct alignas(16) ByColumns {
    static const int rows = ROWS, cols = COLS;
    float cell[COLS][ROWS];

    __device__ __forceinline__ float get(int row, int col) const { return cell[col][row]; }
    __device__ __forceinline__ void put(int row, int col, float4 v) {
        cell[col][row] = v.x, cell[col + 1][row] = v.y, cell[col + 2][row] = v.z, cell[col + 3][row] = v.w;
    }
};

// A tile whose rows hold the columns 0, 8, 16... first, then 1, 9, 17..., and so on.
template <int ROWS, int COLS>
struct alignas(16) Interleaved {
    static const int rows = ROWS, cols = COLS;
    float cell[ROWS][8][COLS / 8];

    // `col` is a multiple of 8.
    __device__ __forceinline__ float get(int row, unsigned col, int i) const { return cell[row][i][col / 8]; }
    __device__ __forceinline__ void put(int row, unsigned col, float4 v) {
        int i = col % 8, j = col / 8;
        cell[row][i][j] = v.x, cell[row][i + 1][j] = v.y, cell[row][i + 2][j] = v.z;
        cell[row][i + 3][j] = v.w;
    }
};

// The block fills `tile` from a matrix whose rows are `pitch` apart, in loads of one Word: float or float4.
template <int THREADS, typename Word, typename Tile>
__device__ __forceinline__ void fill(Tile &tile, const float *from, int pitch) {
    const int WIDTH = sizeof(Word) / sizeof(float), PER_ROW = Tile::cols / WIDTH;
    int row = threadIdx.x / PER_ROW, col = threadIdx.x % PER_ROW * WIDTH;
    for (int r = 0; r < Tile::rows; r += THREADS / PER_ROW) {
        tile.put(row + r, col, *(const Word *)&from[(row + r) * pitch + col]);
    }
}

// A thread's share of the block's tile: 8 rows by RUNS runs of WIDTH columns, which start 16 columns apart.
template <int RUNS, int WIDTH>
struct Patch {
    int row, col;
    float sum[RUNS][8][WIDTH];

    // Adds the product of the two tiles, as one outer product for each column of A and row of B.
    template <typename TileA, typename TileB>
    __device__ __forceinline__ void accumulate(const TileA &tile_a, const TileB &tile_b) {
#pragma unroll
        for (int d = 0; d < TileA::cols; d++) {
            float from_a[8], from_b[RUNS][WIDTH];
            for (int i = 0; i < 8; i++) from_a[i] = tile_a.get(row + i, d);
            for (int run = 0; run < RUNS; run++) {
                for (int j = 0; j < WIDTH; j++) from_b[run][j] = tile_b.get(d, col + 16 * run, j);
            }
            for (int run = 0; run < RUNS; run++) {
                for (int i = 0; i < 8; i++) {
                    for (int j = 0; j < WIDTH; j++) sum[run][i][j] += from_a[i] * from_b[run][j];
                }
            }
        }
    }

    // Updates the block's tile of C, which starts at `tile_c`, one Word at a time.
    template <typename Word>
    __device__ __forceinline__ void write(const Gemm &g, float *tile_c) const {
        for (int run = 0; run < RUNS; run++) {
            for (int i = 0; i < 8; i++) {
                float *c = tile_c + (row + i) * g.n + col + 16 * run;
                for (int j = 0; j < WIDTH; j += sizeof(Word) / sizeof(float)) {
                    *(Word *)&c[j] = blend(g, &sum[run][i][j], *(Word *)&c[j]);
                }
            }
        }
    }

    static __device__ __forceinline__ float blend(const Gemm &g, const float *sum, float c) {
        return g.alpha * *sum + g.beta * c;
    }
    static __device__ __forceinline__ float4 blend(const Gemm &g, const float *sum, float4 c) {
        return make_float4(blend(g, sum, c.x), blend(g, sum + 1, c.y), blend(g, sum + 2, c.z),
                           blend(g, sum + 3, c.w));
    }
};

// Computes the block's tile of C, moving a pair of tiles along the rows of A and down the columns of B.
template <int THREADS, typename Word, typename TileA, typename TileB, int RUNS, int WIDTH>
__device__ __forceinline__ void compute_tile(const Gemm &g, Patch<RUNS, WIDTH> &patch) {
    __shared__ TileA tile_a;
    __shared__ TileB tile_b;
    const int DEPTH = TileA::cols;
    int top = blockIdx.y * SIDE, left = blockIdx.x * SIDE;
    const float *a = g.a + top * g.k, *b = g.b + left;

    for (int done = 0; done < g.k; done += DEPTH, a += DEPTH, b += DEPTH * g.n) {
        fill<THREADS, Word>(tile_a, a, g.k);
        fill<THREADS, Word>(tile_b, b, g.n);
        __syncthreads();
        patch.accumulate(tile_a, tile_b);
        __syncthreads();
    }
    patch.template write<Word>(g, g.c + top * g.n + left);
}

// The same for 16 x 16 threads, each with a square of 8 x 8 results.
template <typename Word, typename TileA, typename TileB>
__device__ __forceinline__ void compute_squares(const Gemm &g) {
    int row = threadIdx.x / 16 * 8, col = threadIdx.x % 16 * 8;
    Patch<1, 8> patch = {row, col, {}};
    compute_tile<256, Word, TileA, TileB>(g, patch);
}

// 5. A square of results per thread: 16 operands for 64 multiply-adds.
__global__ void __launch_bounds__(256, 1) matmul_squares(Gemm g) {
    compute_squares<float, ByRows<SIDE, 8>, ByRows<8, SIDE>>(g);
}

// 6. Move four floats per instruction. A's tile is stored by columns, so that the 8 values a thread wants
// from it are adjacent too, and the compiler can fetch them in two loads.
__global__ void matmul_vectorised(Gemm g) {
    compute_squares<float4, ByColumns<SIDE, 8>, ByRows<8, SIDE>>(g);
}

// 7. Lanes read B's tile 8 words apart, which conflicts in the banks. Interleaving its columns cures that,
// but turns two wide loads into eight narrow ones: on an RTX A6000 this is slower than step 6.
__global__ void matmul_interleaved(Gemm g) {
    compute_squares<float4, ByColumns<SIDE, 8>, Interleaved<8, SIDE>>(g);
}

// 8. Try the usual cure, padding. The lanes that conflict are in the same row, so it does not part them, and
// most rows lose the alignment that wide accesses need. This too is slower than step 6.
__global__ void matmul_padded(Gemm g) {
    compute_squares<float4, ByColumns<SIDE, 8>, ByRows<8, SIDE, 5>>(g);
}

// 9. Back to step 6, with tiles twice as deep: half as many barriers, and more loads in flight at once.
__global__ void __launch_bounds__(256) matmul_deeper(Gemm g) {
    compute_squares<float4, ByColumns<SIDE, 16>, ByRows<16, SIDE>>(g);
}

// 10. Give each of four warps a 64 x 64 quarter, and each lane 8 x 16 results in four runs: 24 operands for
// 128 multiply-adds. Neighbouring lanes read neighbouring float4s of B, so those loads no longer conflict.
__global__ void __launch_bounds__(128) matmul_warp_tiles(Gemm g) {
    int warp = threadIdx.x / 32, lane = threadIdx.x % 32;
    Patch<4, 4> patch = {warp / 2 * 64 + lane / 4 * 8, warp % 2 * 64 + lane % 4 * 4, {}};
    compute_tile<128, float4, ByColumns<SIDE, 16>, ByRows<16, SIDE>>(g, patch);
}

struct Step {
    const char *name;
    void (*kernel)(Gemm);
    int tile;  // the side of a block's share of C
    dim3 block;
};

const Step STEPS[] = {
    {"one result per thread", matmul_naive, 32, dim3(32, 32)},
    {"coalesced", matmul_coalesced, 32, 1024},
    {"tiles in shared memory", matmul_shared, 32, 1024},
    {"8 results per thread", matmul_columns, 64, 512},
    {"8 x 8 results per thread", matmul_squares, SIDE, 256},
    {"float4 accesses", matmul_vectorised, SIDE, 256},
    {"B's tile interleaved", matmul_interleaved, SIDE, 256},
    {"B's tile padded", matmul_padded, SIDE, 256},
    {"deeper tiles", matmul_deeper, SIDE, 256},
    {"a tile per warp", matmul_warp_tiles, SIDE, 128},
};

// Matrix times vector. Comparing C x with A (B x) for a random x checks all of C without a second matmul.
static std::vector<double> times(const std::vector<float> &matrix, const std::vector<double> &x) {
    std::vector<double> y(matrix.size() / x.size());
    for (size_t row = 0; row < y.size(); row++) {
        for (size_t col = 0; col < x.size(); col++) y[row] += matrix[row * x.size() + col] * x[col];
    }
    return y;
}

int main(int argc, char **argv) {
    int k = size_argument(argc, argv, 1024, 32, 8192), n = (k + SIDE - 1) / SIDE * SIDE;
    const float alpha = 0.5f, beta = 3;
    std::vector<float> a = random_values<float>(n * k, 8), b = random_values<float>(k * n, 8);
    std::vector<float> c = random_values<float>(n * n, 8);
    std::vector<double> x = random_values<double>(n, 1 << 16);
    std::vector<double> want = times(a, times(b, x)), before = times(c, x);
    for (int i = 0; i < n; i++) want[i] = alpha * want[i] + beta * before[i];
    DeviceArray<float> d_a(a), d_b(b);

    Ladder ladder;
    for (const Step &step : STEPS) {
        DeviceArray<float> d_c(c);
        Gemm g = {n, n, k, alpha, beta, d_a, d_b, d_c};
        float ms = time_launch([&] { step.kernel<<<dim3(n / step.tile, n / step.tile), step.block>>>(g); });
        ladder.report(step.name, ms, 2.0 * n * n * k, "GFLOP/s", times(d_c.read(), x) == want);
    }
    return ladder.finish();
}
