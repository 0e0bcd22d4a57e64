// The occupancy API in C++, which includes the search for a block size.
#pragma once

template <class T>
cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessor(int *blocks, T kernel, int threads, size_t shared) {
    return cudaOccupancyMaxActiveBlocksPerMultiprocessor(blocks, (const void *)kernel, threads, shared);
}
template <class T>
cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(int *blocks, T kernel, int threads, size_t shared,
                                                                   unsigned flags) {
    return cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(blocks, (const void *)kernel, threads, shared, flags);
}
template <class T>
cudaError_t cudaOccupancyAvailableDynamicSMemPerBlock(size_t *shared, T kernel, int blocks, int threads) {
    return cudaOccupancyAvailableDynamicSMemPerBlock(shared, (const void *)kernel, blocks, threads);
}

// The largest of the block sizes that keep the most threads resident, and the grid that then fills the device.
template <class SharedFor, class T>
cudaError_t cudaOccupancyMaxPotentialBlockSizeVariableSMem(int *grid, int *block, T kernel, SharedFor shared_for,
                                                           int limit = 0) {
    cudaDeviceProp device;
    if (!grid || !block) return cudaErrorInvalidValue;
    if (cudaError_t error = cudaGetDeviceProperties(&device, 0)) return error;
    if (limit <= 0 || limit > device.maxThreadsPerBlock) limit = device.maxThreadsPerBlock;
    int most_resident = *grid = *block = 0;
    for (int threads = limit; threads > 0; threads = (threads - 1) / device.warpSize * device.warpSize) {
        int blocks;
        cudaError_t error = cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, kernel, threads, shared_for(threads));
        if (error) return error;
        if (blocks * threads > most_resident) {
            most_resident = blocks * threads;
            *grid = blocks * device.multiProcessorCount;
            *block = threads;
        }
    }
    return cudaSuccess;
}
template <class T>
cudaError_t cudaOccupancyMaxPotentialBlockSize(int *grid, int *block, T kernel, size_t shared = 0, int limit = 0) {
    return cudaOccupancyMaxPotentialBlockSizeVariableSMem(grid, block, kernel, [=](int) { return shared; }, limit);
}
