// The host compiler sees none of the device code, but all of the `__host__ __device__` code.
#include <algorithm>

#include "expect.h"
using namespace std;

#ifndef __host__
#error "CUDA's keywords are macros"
#endif

struct Unused {
    int lane;
    const int warp;
    __device__ Unused() : lane(threadIdx.x), warp{(int)threadIdx.y} { __syncthreads(); }
    __device__ Unused(int);
    __device__ int get() const { return __popc(lane); }
    __device__ int later();
    __device__ int operator()(int i) { return __clz(i); }
    __host__ __device__ static int both() { return 3; }
};
__device__ Unused::Unused(int) : lane(threadIdx.x), warp(0) {}
__device__ int Unused::later() { return blockIdx.x; }

__device__ int own(int);
__device__ float round(float x, float step) { return step * rintf(x / step); }
static __device__ __forceinline__ int bits(unsigned x) { return __popc(x); }
__noinline__ __device__ int own(int x) {
#pragma unroll
    for (int i = 0; i < 2; i++) x += bits(3);
    return x;
}
inline __host__ __device__ unsigned lane() { return threadIdx.x % warpSize; }
inline float rsqrtf(float) { return -1; }

__host__ __device__ int side() {
#ifdef __CUDA_ARCH__
    return __CUDA_ARCH__;
#else
    return 0;
#endif
}

extern __shared__ int scratch[];
__global__ void kernel(int *out) {
    scratch[0] = own(1) + (int)round(11.f, 5.f);
    *out = side() + scratch[0];
}

int main() {
    int *out;
    cudaMallocManaged(&out, sizeof(int));
    kernel<<<1, 1, sizeof(int)>>>(out);
    cudaDeviceSynchronize();
    cudaDeviceProp device;
    cudaGetDeviceProperties(&device, 0);
    EXPECT(*out == device.major * 100 + device.minor * 10 + 15);
    EXPECT(side() == 0 && Unused::both() == 3);
    EXPECT(min(1, 2) == 1 && max(1, 2.5) == 2.5 && ::min(3u, (size_t)2) == 2 && ::max(NAN, 1.f) == 1);
    EXPECT(rsqrtf(4) == -1 && rsqrt(4.0) == 0.5 && round(1.5) == 2);
    return verdict();
}
