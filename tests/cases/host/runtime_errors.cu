// Misused calls return CUDA's error codes, change nothing and leave the device usable.
#include "expect.h"

__constant__ int table[4];

#define FAILS(code, call) EXPECT((call) == code && cudaGetLastError() == code && cudaGetLastError() == cudaSuccess)

int main() {
    int host[8] = {1, 2, 3, 4}, *device, *pinned;
    cudaMalloc(&device, 4 * sizeof(int));
    cudaMallocHost(&pinned, 4 * sizeof(int));
    cudaMemcpy(device, host, 16, cudaMemcpyDefault);

    FAILS(cudaErrorInvalidValue, cudaMemcpy(device, host, 17, cudaMemcpyHostToDevice));
    FAILS(cudaErrorInvalidValue, cudaMemcpy(host, device + 1, 16, cudaMemcpyDeviceToHost));
    FAILS(cudaErrorInvalidValue, cudaMemcpy(host, device, 16, cudaMemcpyHostToDevice));
    FAILS(cudaErrorInvalidValue, cudaMemcpy(device, host, 16, cudaMemcpyDeviceToHost));
    FAILS(cudaErrorInvalidValue, cudaMemcpy(NULL, device, 16, cudaMemcpyDeviceToHost));
    FAILS(cudaErrorInvalidValue, cudaMemcpy((void *)64, device, 16, cudaMemcpyDeviceToHost));
    FAILS(cudaErrorInvalidValue, cudaMemcpy(device, host, (size_t)-1, cudaMemcpyHostToDevice));
    FAILS(cudaErrorInvalidMemcpyDirection, cudaMemcpy(device, host, 16, (cudaMemcpyKind)7));
    FAILS(cudaErrorInvalidValue, cudaMemset(host, 0, 16));
    FAILS(cudaErrorInvalidValue, cudaMemset(device, 0, 20));
    FAILS(cudaErrorInvalidPitchValue, cudaMemcpy2D(host, 4, device, 8, 8, 2, cudaMemcpyDeviceToHost));
    FAILS(cudaErrorInvalidSymbol, cudaMemcpyToSymbol(host, host, 16));
    FAILS(cudaErrorInvalidValue, cudaMemcpyToSymbol(table, host, 16, 4));
    FAILS(cudaErrorInvalidValue, cudaMemcpyToSymbol(table, host, 4, 1024));
    FAILS(cudaErrorInvalidValue, cudaFree(device + 1));
    FAILS(cudaErrorInvalidValue, cudaFree(host));
    FAILS(cudaErrorInvalidValue, cudaFree(pinned));
    FAILS(cudaErrorInvalidValue, cudaFreeHost(device));
    FAILS(cudaErrorInvalidValue, cudaMalloc(NULL, 4));
    FAILS(cudaErrorInvalidDevice, cudaSetDevice(1));
    void *huge;
    FAILS(cudaErrorMemoryAllocation, cudaMalloc(&huge, (size_t)-1));

    cudaEvent_t recorded, never;
    float ms;
    cudaEventCreate(&recorded), cudaEventCreate(&never), cudaEventRecord(recorded);
    FAILS(cudaErrorInvalidResourceHandle, cudaEventElapsedTime(&ms, recorded, never));
    cudaEventDestroy(never);
    FAILS(cudaErrorInvalidResourceHandle, cudaEventRecord(never));

    // A call that succeeds does not clear the last error.
    cudaSetDevice(3);
    EXPECT(cudaMemcpy(host + 4, device, 16, cudaMemcpyDeviceToHost) == cudaSuccess && !memcmp(host, host + 4, 16));
    EXPECT(cudaPeekAtLastError() == cudaErrorInvalidDevice && cudaGetLastError() == cudaErrorInvalidDevice);

    EXPECT(cudaFree(NULL) == cudaSuccess && cudaFree(device) == cudaSuccess && cudaFreeHost(pinned) == cudaSuccess);
    FAILS(cudaErrorInvalidValue, cudaFree(device));
    FAILS(cudaErrorInvalidValue, cudaMemcpy(host, device, 4, cudaMemcpyDeviceToHost));

    EXPECT(!strcmp(cudaGetErrorName(cudaErrorIllegalAddress), "cudaErrorIllegalAddress"));
    EXPECT(!strcmp(cudaGetErrorString((cudaError_t)700), "an illegal memory access was encountered"));
    EXPECT(!strcmp(cudaGetErrorString((cudaError_t)998), "unrecognized error code"));
    return verdict();
}

// UNSOUND: its mistakes are on purpose.
