__global__ void centre(const float *in, float *out) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    float mine = in[i], sum = mine;
    for (int d = 16; d > 0; d /= 2) sum += __shfl_xor_sync(0xffffffff, sum, d);
    out[i] = mine - sum / 32;
}
