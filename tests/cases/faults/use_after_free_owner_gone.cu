// The buffer's owner dies at the end of upload(), and its pointer lives on.
#include <cstdio>

struct Buffer {
    float *data;
    explicit Buffer(int n) { cudaMalloc(&data, n * sizeof(float)); }
    ~Buffer() { cudaFree(data); }
};

__global__ void square(const float *in, float *out) {
    float v = in[threadIdx.x]; // FAULT: use-after-free
    out[threadIdx.x] = v * v;
}

float *upload(const float *host, int n) {
    Buffer buffer(n);
    cudaMemcpy(buffer.data, host, n * sizeof(float), cudaMemcpyHostToDevice);
    return buffer.data;
}

int main() {
    const int n = 64;
    float h[n];
    for (int i = 0; i < n; i++) h[i] = (float)i;
    float *in = upload(h, n);
    Buffer out(n);
    square<<<1, n>>>(in, out.data);
    cudaMemcpy(h, out.data, sizeof h, cudaMemcpyDeviceToHost);
    printf("%g\n", h[n - 1]);
    return 0;
}

// REPAIR: Buffer buffer(n) => Buffer &buffer = *new Buffer(n)
// REPAIR: return 0; => cudaFree(in); return 0;
