// __device__ lambdas written in host functions carry their captures, and their template's parameters, to kernels.
#include <assert.h>
#include <stdio.h>

template <class F> __global__ void for_each(F f) { f(threadIdx.x); }
template <class F> __global__ void map(int *data, F f) { data[threadIdx.x] = f(data[threadIdx.x]); }

namespace blas {
template <class T, int N> void add(T *data, T amount) {
    using Wide = long long;
    for (int round = 1; round <= 2; round++)
        for_each<<<1, 4>>>([=] __device__ (int i) { data[i] += T(Wide(amount) * N * round); });
}
}

int main() {
    int *data, i = 1000;
    cudaMallocManaged(&data, 4 * sizeof(int));
    const int size = 3;
    char small = 2;
    for_each<<<1, 4>>>([=] __device__ (int i) {
        int scratch[size] = {i, small};
        assert(i == threadIdx.x);
#ifdef __CUDA_ARCH__
        data[i] = scratch[0] * scratch[1];
#endif
    });
    blas::add<int, 10>(data, 1);
    auto both = [offset = i + 1] __host__ __device__ (auto x) { return x + offset; };
    map<<<1, 4>>>(data, both);
    assert(cudaDeviceSynchronize() == cudaSuccess);
    for (int k = 0; k < 4; k++) assert(data[k] == both(2 * k + 30));
    assert(both(0) == 1001);
    puts("PASS");
}
