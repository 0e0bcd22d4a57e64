__global__ void rebase(int *x, int n) {
    __shared__ int base;
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (threadIdx.x == 0) base = x[i];
    __syncthreads();
    if (i < n) x[i] -= base;
}
