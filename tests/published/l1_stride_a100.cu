// The cost of a load that hits in L1, against the distance between lanes. One block of 1024 threads repeats
// eight loads 1000 times; the published run is longer, and its figures are per load.
#include "published.h"

const int ITERATIONS = 1000;

__global__ void strided_loads(float *in, float *out, int stride, int zero) {
    float *p = in + (int)threadIdx.x % 64 * stride;
    float sum = 0;
#pragma unroll 1
    for (int i = 0; i < ITERATIONS; i++) {
        p += zero;  // keeps the loads inside the loop
#pragma unroll
        for (int j = 0; j < 32; j += 8) sum += p[j] * p[j + 4];
    }
    if (sum == 12345.5f) out[threadIdx.x] = sum;  // and keeps them alive
}

int main() {
    const int strides[] = {0, 1, 2, 3, 4, 7, 8, 16, 17, 32, 33, 64};
    float *in = device_array<float>(64 * 64), *out = device_array<float>(1024);
    for (int stride : strides) strided_loads<<<1, 1024>>>(in, out, stride, 0);
    return finish();
}
