__global__ void row_sums(const int *matrix, int *sums, int rows) {
    // The spare column starts each row one bank further on.
    __shared__ int padded[32][33];
    int t = threadIdx.x, top = blockIdx.x * 32;
    for (int r = 0; r < 32; r++) padded[r][t] = top + r < rows ? matrix[(top + r) * 32 + t] : 0;
    __syncthreads();
    int sum = 0;
    for (int c = 0; c < 32; c++) sum += padded[t][c];
    if (top + t < rows) sums[top + t] = sum;
}
