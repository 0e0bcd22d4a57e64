// Bandwidth against occupancy: read, scale and triad over 2^28 doubles, one per thread, for each launch shape
// in turn. Dynamic shared memory limits the blocks per SM. The kernels touch it only under `never`, a flag
// that the compiler cannot know to be false; those tests are part of what was measured.
#include "published.h"

extern __shared__ double ballast[];

__global__ void stream_read(double *a, const double *__restrict__ b, const double *__restrict__ c,
                            const double *__restrict__ d, size_t n, bool never) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n) return;
    if (never) ballast[threadIdx.x] = b[threadIdx.x];
    double value = b[i];
    if (never || value == 123) a[i] = value + ballast[threadIdx.x];  // keeps the load alive
}

__global__ void stream_scale(double *a, const double *__restrict__ b, const double *__restrict__ c,
                             const double *__restrict__ d, size_t n, bool never) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n) return;
    if (never) ballast[threadIdx.x] = b[threadIdx.x];
    a[i] = 1.2 * b[i];
    if (never) a[i] = ballast[i];
}

__global__ void stream_triad(double *a, const double *__restrict__ b, const double *__restrict__ c,
                             const double *__restrict__ d, size_t n, bool never) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n) return;
    if (never) ballast[threadIdx.x] = b[threadIdx.x];
    a[i] = b[i] * d[i] + c[i];
    if (never) a[i] = ballast[i];
}

struct Shape {
    int blocks_per_sm, threads;
};

const Shape SHAPES[] = {{1, 32}, {1, 64}, {2, 64}, {2, 128}, {2, 256}, {2, 384}, {2, 512}, {2, 768},
                        {2, 1024}};

int main() {
    const size_t n = 1 << 28;
    double *a = device_array<double>(n), *b = device_array<double>(n);
    double *c = device_array<double>(n), *d = device_array<double>(n);
    cudaDeviceProp device;
    cudaGetDeviceProperties(&device, 0);

    void (*kernels[])(double *, const double *, const double *, const double *, size_t, bool) = {
        stream_read, stream_scale, stream_triad};
    for (Shape shape : SHAPES) {
        if (shape.threads < device.warpSize) continue;
        // Just too much for one more block to fit.
        int bytes = (device.sharedMemPerMultiprocessor / (shape.blocks_per_sm + 1) / 1024 + 1) * 1024;
        for (auto kernel : kernels) {
            if (bytes > device.sharedMemPerBlock) {
                cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, bytes);
            }
            kernel<<<n / shape.threads + 1, shape.threads, bytes>>>(a, b, c, d, n, false);
        }
    }
    return finish();
}
