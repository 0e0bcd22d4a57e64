constexpr int TILE = 16;

__global__ void matmul(const float *a, const float *b, float *c, int m, int k, int n) {
    __shared__ float from_a[TILE][TILE], from_b[TILE][TILE];
    int x = threadIdx.x, y = threadIdx.y;
    int row = blockIdx.y * TILE + y, col = blockIdx.x * TILE + x;
    float sum = 0;
    for (int start = 0; start < k; start += TILE) {
        from_a[y][x] = row < m && start + x < k ? a[row * k + start + x] : 0;
        from_b[y][x] = start + y < k && col < n ? b[(start + y) * n + col] : 0;
        __syncthreads();
        for (int j = 0; j < TILE; j++) sum += from_a[y][j] * from_b[j][x];
        __syncthreads();
    }
    if (row < m && col < n) c[row * n + col] = sum;
}
