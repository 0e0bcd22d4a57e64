// A kernel's copies and fills take their turn among its child launches.
#include <algorithm>
#include <numeric>

#include "expect.h"

__global__ void count_up(int *data) { data[threadIdx.x] = threadIdx.x + 1; }
__global__ void summarise(int *data) {
    data[8] = *std::max_element(data + 4, data + 8) * 100 + std::gcd(data[5], 6) * 10 + std::min({data[0], 5, 9});
}
__global__ void parent(int *data) {
    count_up<<<1, 4>>>(data);
    cudaMemcpyAsync(data + 4, data, 4 * sizeof(int), cudaMemcpyDeviceToDevice);
    cudaMemsetAsync(data, 0, sizeof(int));
    summarise<<<1, 1>>>(data);
    data[9] = cudaMemcpyAsync(data, data + 1, 4, cudaMemcpyDeviceToHost);
}

int main() {
    int *data;
    cudaMallocManaged(&data, 10 * sizeof(int));
    parent<<<1, 1>>>(data);
    EXPECT(cudaDeviceSynchronize() == cudaSuccess);
    EXPECT(data[1] == 2 && data[8] == 420 && data[9] == cudaErrorInvalidValue);
    return verdict();
}
