// These programs repeat published experiments for their timing alone, so their arrays are never filled or
// read back. figures.toml pairs each launch with what was measured, and names the source.
#pragma once

#include <stdio.h>
#include <stdlib.h>

template <typename T>
T *device_array(size_t count) {
    T *data;
    if (cudaMalloc(&data, count * sizeof(T)) != cudaSuccess) {
        fprintf(stderr, "cannot allocate %zu bytes\n", count * sizeof(T));
        exit(1);
    }
    return data;
}

// Waits for the launches, and returns the exit status.
inline int finish() {
    cudaError_t status = cudaGetLastError();
    if (status == cudaSuccess) status = cudaDeviceSynchronize();
    if (status != cudaSuccess) fprintf(stderr, "%s\n", cudaGetErrorString(status));
    return status != cudaSuccess;
}
