// The third launch parameter counts bytes; it was given a number of elements.
#include <cstdio>

__global__ void reverse_blocks(const float *in, float *out) {
    extern __shared__ float stage[];
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    stage[threadIdx.x] = in[i]; // FAULT: out-of-bounds
    __syncthreads();
    out[i] = stage[blockDim.x - 1 - threadIdx.x]; // FAULT: out-of-bounds
}

int main() {
    const int n = 256, threads = 128;
    float h[n];
    for (int i = 0; i < n; i++) h[i] = (float)i;
    float *in, *out;
    cudaMalloc(&in, sizeof h);
    cudaMalloc(&out, sizeof h);
    cudaMemcpy(in, h, sizeof h, cudaMemcpyHostToDevice);
    reverse_blocks<<<n / threads, threads, threads>>>(in, out);
    cudaMemcpy(h, out, sizeof h, cudaMemcpyDeviceToHost);
    printf("%g\n", h[n - 1]);
    cudaFree(in);
    cudaFree(out);
    return 0;
}

// REPAIR: threads, threads>>> => threads, threads * sizeof(float)>>>
