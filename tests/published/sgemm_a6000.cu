// The ten matrix multiplications, on 4096 x 4096 floats.
#include "published.h"

#define main run_ladder
#include "../../kernels/matmul.cu"
#undef main

int main() {
    const int n = 4096;
    float *a = device_array<float>(n * n), *b = device_array<float>(n * n), *c = device_array<float>(n * n);
    Gemm g = {n, n, n, 0.5f, 3, a, b, c};
    for (const Step &step : STEPS) step.kernel<<<dim3(n / step.tile, n / step.tile), step.block>>>(g);
    return finish();
}
