// This kernel multiplies `a`, with `m` rows and `k` columns, by `b`, with `k` rows and `n` columns. It is right, but it
// loads two numbers for every multiplication. Speed it up.
//
// The threads of a block need the same 16 rows of `a` and 16 columns of `b`. Walk along them a tile at a time: each
// thread loads one element of each tile into shared memory, and then uses 16 of each. That is a sixteenth of the loads.
//
// Blocks have 16 by 16 threads, one for each element of `c`, with x along its rows. No size need be a multiple of 16.
// Budgets: an eighth of the loads from global memory that it makes now, and 5 sectors per request.
//
// launch: matmul<<<1, dim3(16, 16)>>>(iota(6), iota(6), zeros(4), 2, 3, 2)
constexpr int TILE = 16;

__global__ void matmul(const float *a, const float *b, float *c, int m, int k, int n) {
    int row = blockIdx.y * TILE + threadIdx.y, col = blockIdx.x * TILE + threadIdx.x;
    if (row >= m || col >= n) return;
    float sum = 0;
    for (int j = 0; j < k; j++) sum += a[row * k + j] * b[j * n + col];
    c[row * n + col] = sum;
}
