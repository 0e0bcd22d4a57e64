// 2^26 loads of a float, adjacent and then scattered. The block and the stride are not stated: 256 threads
// are usual, and any stride from 8 floats up touches the same number of sectors.
#include "published.h"

__global__ void read_adjacent(const float *in, float *out, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) out[i] = 2 * in[i];
}

__global__ void read_scattered(const float *in, float *out, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) out[i] = 2 * in[i * 32u % n];
}

int main() {
    const int n = 1 << 26, block = 256;
    float *in = device_array<float>(n), *out = device_array<float>(n);
    read_adjacent<<<n / block, block>>>(in, out, n);
    read_scattered<<<n / block, block>>>(in, out, n);
    return finish();
}
