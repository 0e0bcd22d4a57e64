__global__ void add_ten(const float *in, float *out) {
    out[threadIdx.x] = in[threadIdx.x] + 10;
}
