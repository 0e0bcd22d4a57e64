__global__ void transpose(const float *in, float *out, int width, int height) {
    __shared__ float tile[32][33];
    int left = blockIdx.x * 32, top = blockIdx.y * 32, t = threadIdx.x;
    for (int r = threadIdx.y; r < 32; r += 8) {
        if (left + t < width && top + r < height) tile[r][t] = in[(top + r) * width + left + t];
    }
    __syncthreads();
    for (int r = threadIdx.y; r < 32; r += 8) {
        if (top + t < height && left + r < width) out[(left + r) * height + top + t] = tile[t][r];
    }
}
