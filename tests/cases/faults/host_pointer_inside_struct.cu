// Copying a struct copies its pointer, not the array behind it.
#include <cstdio>

struct Series {
    int length;
    float *samples;
};

__global__ void halve(const Series *series, float *out) {
    int i = threadIdx.x;
    if (i < series->length) {
        out[i] = 0.5f * series->samples[i]; // FAULT: host-pointer
    }
}

int main() {
    const int n = 48;
    Series series = {n, new float[n]};
    for (int i = 0; i < n; i++) series.samples[i] = (float)i;
    Series *d_series;
    float *out, h[n];
    cudaMalloc(&d_series, sizeof series);
    cudaMalloc(&out, sizeof h);
    cudaMemcpy(d_series, &series, sizeof series, cudaMemcpyHostToDevice);
    halve<<<1, 64>>>(d_series, out);
    cudaMemcpy(h, out, sizeof h, cudaMemcpyDeviceToHost);
    printf("%g\n", h[n - 1]);
    cudaFree(d_series);
    cudaFree(out);
    delete[] series.samples;
    return 0;
}

// REPAIR: {n, new float[n]}; => {n}; cudaMallocManaged(&series.samples, n * sizeof(float));
// REPAIR: delete[] series.samples => cudaFree(series.samples)
