// Every lane loads all 32 elements.
__global__ void centre(const float *in, float *out) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    float total = 0;
    for (int lane = 0; lane < 32; lane++) total += in[i / 32 * 32 + lane];
    out[i] = in[i] - total / 32;
}
