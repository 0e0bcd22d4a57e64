__global__ void accumulate(const int *x, int *total, int n) {
    int threads = gridDim.x * blockDim.x;
    for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += threads) total[i] += x[i];
}
