// CUB's collectives, in a block that is not a power of two, and its device-wide calls.
#include <assert.h>
#include <cub/cub.cuh>
#include <stdio.h>

const int threads = 96;

__global__ void collectives(int *out) {
    __shared__ cub::BlockReduce<int, threads>::TempStorage for_reduce;
    __shared__ cub::BlockScan<int, threads>::TempStorage for_scan;
    __shared__ cub::WarpScan<double, 8>::TempStorage for_warp_scan;
    __shared__ cub::WarpReduce<int>::TempStorage for_warp_reduce;
    const int me = threadIdx.x;
    int sum = cub::BlockReduce<int, threads>(for_reduce).Sum(me, 90), items[2] = {1, 2}, total;
    int largest = cub::WarpReduce<int>(for_warp_reduce).Reduce(me, cub::Max());
    double before;
    cub::BlockScan<int, threads>(for_scan).ExclusiveSum(items, items, total);
    cub::WarpScan<double, 8>(for_warp_scan).ExclusiveSum(0.5, before);
    assert(me > 0 || sum == 89 * 90 / 2);
    assert(me % 32 > 0 || largest == me + 31);
    assert(items[0] == 3 * me && items[1] == 3 * me + 1 && total == 3 * threads && before == me % 8 * 0.5);
    out[me] = 50 - me;
}

int main() {
    int *in, *out;
    void *storage;
    size_t bytes = 0;
    cudaMallocManaged(&in, threads * sizeof(int));
    cudaMallocManaged(&out, (threads + 1) * sizeof(int));
    collectives<<<1, threads>>>(in);
    cub::DeviceRadixSort::SortKeys(nullptr, bytes, in, out, threads);
    cudaMalloc(&storage, bytes);
    cub::DeviceRadixSort::SortKeys(storage, bytes, in, out, threads);
    cub::DeviceReduce::Sum(storage, bytes, in, out + threads, threads);
    cub::DeviceScan::InclusiveSum(storage, bytes, in, in, threads);
    assert(cudaDeviceSynchronize() == cudaSuccess);
    assert(out[0] == -45 && out[95] == 50 && out[threads] == 240 && in[1] == 99 && in[95] == 240);
    puts("PASS");
}
