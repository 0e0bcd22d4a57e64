// A column of the tile lies in one bank, unless its rows are padded.
template <int PAD>
__global__ void transpose(float *out, const float *in, int n) {
    __shared__ float tile[32][32 + PAD];
    int x = blockIdx.x * 32 + threadIdx.x, y = blockIdx.y * 32 + threadIdx.y;
    tile[threadIdx.y][threadIdx.x] = in[y * n + x];
    __syncthreads();
    x = blockIdx.y * 32 + threadIdx.x, y = blockIdx.x * 32 + threadIdx.y;
    out[y * n + x] = tile[threadIdx.x][threadIdx.y];
}

int main() {
    const int n = 1024;
    float *in, *out;
    cudaMalloc(&in, n * n * sizeof(float));
    cudaMalloc(&out, n * n * sizeof(float));
    dim3 grid(n / 32, n / 32), block(32, 32);
    transpose<0><<<grid, block>>>(out, in, n);
    transpose<1><<<grid, block>>>(out, in, n);
    cudaDeviceSynchronize();
}
