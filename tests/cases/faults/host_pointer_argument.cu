// The launch passes the host array instead of its copy on the device.
#include <cstdio>
#include <cstdlib>

__global__ void negate(const float *in, float *out) {
    out[threadIdx.x] = -in[threadIdx.x]; // FAULT: host-pointer
}

int main() {
    const int n = 64;
    const size_t bytes = n * sizeof(float);
    float *h_in = (float *)malloc(bytes);
    for (int i = 0; i < n; i++) h_in[i] = (float)i;
    float *d_in, *d_out;
    cudaMalloc(&d_in, bytes);
    cudaMalloc(&d_out, bytes);
    cudaMemcpy(d_in, h_in, bytes, cudaMemcpyHostToDevice);
    negate<<<1, n>>>(h_in, d_out); // FAULT: host-pointer
    cudaMemcpy(h_in, d_out, bytes, cudaMemcpyDeviceToHost);
    printf("%g\n", h_in[1]);
    cudaFree(d_in);
    cudaFree(d_out);
    free(h_in);
    return 0;
}

// REPAIR: (h_in, d_out); => (d_in, d_out);
