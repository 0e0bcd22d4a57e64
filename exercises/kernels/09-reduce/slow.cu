// One thread does all the work.
__global__ void largest(const float *in, float *out, int n) {
    if (threadIdx.x > 0) return;
    int start = blockIdx.x * 256;
    float top = in[start];
    for (int i = start + 1; i < min(start + 256, n); i++) top = fmaxf(top, in[i]);
    out[blockIdx.x] = top;
}
