__global__ void rises(const int *prices, int *rose) {
    __shared__ int seen[256];
    int t = threadIdx.x, i = blockIdx.x * blockDim.x + t;
    seen[t] = prices[i];
    __syncthreads();
    rose[i] = t > 0 && seen[t] > seen[t - 1];
}
