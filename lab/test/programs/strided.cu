// Neighbouring threads read floats that are `stride` apart.
__global__ void gather(float *out, const float *in, int stride) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    float value = in[i * stride];
    out[i] = value;
}

int main() {
    const int threads = 2 * 256;
    float *in, *out;
    cudaMalloc(&in, 4 * threads * sizeof(float));
    cudaMalloc(&out, threads * sizeof(float));
    gather<<<2, 256>>>(out, in, 4);
    gather<<<2, 256>>>(out, in, 1);
    cudaDeviceSynchronize();
}
