// The default stream waits for the work of blocking streams, even of those that have been destroyed.
#include "expect.h"

__global__ void store(int *out, int value) { *out = value; }

int main() {
    const int count = 5;
    int *device, host[count];
    cudaMalloc(&device, sizeof host);
    for (int i = 0; i < count; i++) {
        cudaStream_t stream;
        cudaStreamCreate(&stream);
        store<<<1, 1, 0, stream>>>(device + i, i + 1);
        cudaStreamDestroy(stream);
    }
    cudaMemcpy(host, device, sizeof host, cudaMemcpyDeviceToHost);
    for (int i = 0; i < count; i++) EXPECT(host[i] == i + 1);
    cudaFree(device);
    return verdict();
}
