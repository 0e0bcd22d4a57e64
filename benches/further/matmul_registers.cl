// OpenCL twin of matmul_registers.cu.
#define TILE 64
#define DEPTH 16
#define EACH 4
#define THREADS (TILE / EACH * TILE / EACH)

__kernel void matmul_registers(__global const float *a, __global const float *b, __global float *c, int n) {
    __local float tile_a[TILE][DEPTH], tile_b[DEPTH][TILE];
    long tid = get_local_id(0), tx = tid % (TILE / EACH), ty = tid / (TILE / EACH);
    long top = get_group_id(1) * TILE, left = get_group_id(0) * TILE;
    float sums[EACH][EACH] = {};
    for (int start = 0; start < n; start += DEPTH) {
        for (long i = tid; i < TILE * DEPTH; i += THREADS) {
            tile_a[i / DEPTH][i % DEPTH] = a[(top + i / DEPTH) * n + start + i % DEPTH];
            tile_b[i / TILE][i % TILE] = b[(start + i / TILE) * n + left + i % TILE];
        }
        barrier(CLK_LOCAL_MEM_FENCE);
        for (int k = 0; k < DEPTH; k++) {
            float from_a[EACH], from_b[EACH];
            for (int i = 0; i < EACH; i++) from_a[i] = tile_a[ty * EACH + i][k];
            for (int j = 0; j < EACH; j++) from_b[j] = tile_b[k][tx * EACH + j];
            for (int i = 0; i < EACH; i++)
                for (int j = 0; j < EACH; j++) sums[i][j] += from_a[i] * from_b[j];
        }
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    for (int i = 0; i < EACH; i++)
        for (int j = 0; j < EACH; j++) c[(top + ty * EACH + i) * n + left + tx * EACH + j] = sums[i][j];
}
