// Adding vectors of 2^25 floats in a grid-stride loop, with one thread and then with a full GPU.
#include "published.h"

__global__ void add(const float *a, const float *b, float *c, int n) {
    for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x) {
        c[i] = a[i] + b[i];
    }
}

int main() {
    const int n = 1 << 25;
    float *a = device_array<float>(n), *b = device_array<float>(n), *c = device_array<float>(n);
    add<<<1, 1>>>(a, b, c, n);
    add<<<160, 1024>>>(a, b, c, n);
    return finish();
}
