// An allocation that the host cannot hold fails with `cudaErrorMemoryAllocation`, takes nothing, and does no harm.
#include <stdint.h>

#include "expect.h"

#define REFUSED(call) EXPECT((call) == cudaErrorMemoryAllocation && cudaGetLastError() == cudaErrorMemoryAllocation)
#define REFUSED_WITH_NULL(call) (pointer = &pointer, REFUSED(call), EXPECT(pointer == nullptr))

static size_t free_bytes() {
    size_t bytes, total;
    cudaMemGetInfo(&bytes, &total);
    return bytes;
}

int main() {
    const size_t before = free_bytes();
    void *pointer;
    size_t pitch;
    cudaPitchedPtr box;
    // The last ones overflow when they are rounded up, or given slack.
    const size_t sizes[] = {before + 1, (size_t)1 << 46, SIZE_MAX / 2 + 1, SIZE_MAX - 4096, SIZE_MAX - 511, SIZE_MAX};
    for (size_t size : sizes) {
        REFUSED_WITH_NULL(cudaMalloc(&pointer, size));
        REFUSED_WITH_NULL(cudaMallocManaged(&pointer, size));
        REFUSED_WITH_NULL(cudaMallocHost(&pointer, size));
        REFUSED_WITH_NULL(cudaMallocAsync(&pointer, size, 0));
        REFUSED(cudaMallocPitch(&pointer, &pitch, size, 1));
        REFUSED(cudaMallocPitch(&pointer, &pitch, 1, size));
        REFUSED(cudaMalloc3D(&box, make_cudaExtent(size, size, size)));
    }

    const cudaChannelFormatDesc format = cudaCreateChannelDesc<float4>();
    const cudaExtent largest = make_cudaExtent(16384, 16384, 16384);
    cudaArray_t array;
    cudaMipmappedArray_t mipmap;
    REFUSED(cudaMalloc3DArray(&array, &format, largest));
    REFUSED(cudaMallocMipmappedArray(&mipmap, &format, largest, 15));
    // No array may have such a shape, however much memory there is.
    EXPECT(cudaMallocArray(&array, &format, SIZE_MAX, SIZE_MAX) == cudaErrorInvalidValue);

    EXPECT(free_bytes() == before);
    EXPECT(cudaMalloc(&pointer, 4) == cudaSuccess && cudaFree(pointer) == cudaSuccess);
    return verdict();
}
