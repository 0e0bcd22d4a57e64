// Properties, symbols, pinned and pitched memory, streams, the shared-memory opt-in, and reset.
#include <cuda.h>
#include <cuda_profiler_api.h>
#include <cuda_runtime.h>
#include <device_launch_parameters.h>

#include "expect.h"

#define OK(call) EXPECT((call) == cudaSuccess)

namespace config { __device__ int scale = 3, offsets[2] = {1, 2}; }
__device__ int *pointer = &config::offsets[1];

__global__ void apply(int *values) { values[threadIdx.x] = values[threadIdx.x] * config::scale + *pointer; }
__global__ void roomy(int *out) {
    extern __shared__ int room[];
    room[20000] = 6;
    *out = room[20000];
}

static int attribute(cudaDeviceAttr which) {
    int value = -1;
    OK(cudaDeviceGetAttribute(&value, which, 0));
    return value;
}

int main() {
    struct { cudaDeviceProp p; int guard; } device = {{}, 77};
    memset(&device.p, 0xff, sizeof device.p);
    OK(cudaGetDeviceProperties(&device.p, 0));
    EXPECT(strstr(device.p.name, "A100") && device.p.maxTexture2DLayered[2] == 2048 && device.guard == 77);
    EXPECT(device.p.major == 8 && attribute(cudaDevAttrComputeCapabilityMajor) == 8);
    EXPECT(device.p.maxThreadsDim[2] == 64 && attribute(cudaDevAttrMaxBlockDimZ) == 64);
    EXPECT(device.p.sharedMemPerBlock == 49152 && attribute(cudaDevAttrMultiProcessorCount) == 108);
    int version;
    size_t free, total, size, pitch;
    EXPECT(cudaRuntimeGetVersion(&version) == cudaSuccess && version == CUDART_VERSION && version == CUDA_VERSION);
    EXPECT(cudaMemGetInfo(&free, &total) == cudaSuccess && free <= total && total == device.p.totalGlobalMem);
    OK(cudaProfilerStart());

    int *pinned, *mapped, *grid, five = 5;
    cudaStream_t stream;
    OK(cudaStreamCreate(&stream));
    OK(cudaHostAlloc(&pinned, 4 * sizeof(int), cudaHostAllocMapped));
    OK(cudaHostGetDevicePointer(&mapped, pinned, 0));
    for (int i = 0; i < 4; i++) pinned[i] = i;
    OK(cudaMemcpyToSymbol(config::offsets, &five, sizeof five, sizeof(int)));
    apply<<<1, 4, 0, stream>>>(mapped);
    OK(cudaStreamSynchronize(stream));
    EXPECT(pinned[3] == 14);
    EXPECT(cudaGetSymbolSize(&size, config::offsets) == cudaSuccess && size == 8);

    int back[4] = {};
    OK(cudaMallocPitch(&grid, &pitch, 2 * sizeof(int), 2));
    OK(cudaMemcpy2D(grid, pitch, pinned, 8, 8, 2, cudaMemcpyHostToDevice));
    OK(cudaMemset2D(grid, pitch, 0, 4, 2));
    OK(cudaMemcpy2D(back, 8, grid, pitch, 8, 2, cudaMemcpyDeviceToHost));
    EXPECT(back[0] == 0 && back[1] == 8 && back[2] == 0 && back[3] == 14);

    roomy<<<1, 1, 100000>>>(mapped);
    EXPECT(cudaGetLastError() == cudaErrorInvalidValue);
    OK(cudaFuncSetAttribute(roomy, cudaFuncAttributeMaxDynamicSharedMemorySize, 100000));
    roomy<<<1, 1, 100000>>>(mapped);
    EXPECT(cudaThreadSynchronize() == cudaSuccess && pinned[0] == 6);

    OK(cudaDeviceReset());
    EXPECT(cudaFree(grid) == cudaErrorInvalidValue && cudaStreamQuery(stream) == cudaErrorInvalidResourceHandle);
    int *managed;
    OK(cudaMallocManaged(&managed, sizeof(int)));
    *managed = 1;
    OK(cudaMemPrefetchAsync(managed, sizeof(int), 0));
    OK(cudaMemAdvise(managed, sizeof(int), cudaMemAdviseSetReadMostly, {cudaMemLocationTypeHost, 0}));
    apply<<<1, 1>>>(managed);
    EXPECT(cudaDeviceSynchronize() == cudaSuccess && *managed == 5);
    return verdict();
}

// UNSOUND: it frees twice, to see the error.
