// This kernel sums each row of a matrix with 32 columns. It goes through shared memory, so that its loads from global
// memory are coalesced. It is right, but its reads of the tile are slow. Speed them up.
//
// Shared memory has 32 banks, and word `w` lies in bank `w % 32`. A bank serves one word at a time, so lanes that want
// different words of one bank must take turns. Each extra turn is a bank conflict.
// `minicuda profile rows.cu` counts them.
//
// Blocks have 32 threads, and each takes 32 rows. The last may reach beyond `rows`.
// Budgets: no bank conflicts, and still at most 5 sectors per request to global memory.
//
// launch: row_sums<<<1, 32>>>(iota(32 * 32), zeros(32), 32)
__global__ void row_sums(const int *matrix, int *sums, int rows) {
    __shared__ int tile[32][32];
    int t = threadIdx.x, top = blockIdx.x * 32;
    int count = min(32, rows - top);
    for (int r = 0; r < count; r++) tile[r][t] = matrix[(top + r) * 32 + t];
    __syncthreads();
    if (t >= count) return;
    int sum = 0;
    for (int c = 0; c < 32; c++) sum += tile[t][c];
    sums[top + t] = sum;
}
