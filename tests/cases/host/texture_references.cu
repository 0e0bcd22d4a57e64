// Texture references from before CUDA 12, bound in the C++ way and in the C way.
#include <cuda.h>

#include "expect.h"

texture<float, 1, cudaReadModeElementType> line;
__global__ void fetch(float *out) { *out = tex1Dfetch(line, 1); }

int main() {
    float *data;
    cudaMallocManaged(&data, 1024);
    data[1] = 3, data[129] = 5;
    cudaChannelFormatDesc format = cudaCreateChannelDesc<float>();
    EXPECT(cudaBindTexture(NULL, line, data, 512) == cudaSuccess);
    fetch<<<1, 1>>>(data + 2);
    cudaDeviceSynchronize();
    EXPECT(cudaBindTexture(NULL, &line, data + 128, &format, 512) == CUDA_SUCCESS);
    fetch<<<1, 1>>>(data + 3);
    cudaDeviceSynchronize();
    EXPECT(data[2] == 3 && data[3] == 5);
    return verdict();
}
