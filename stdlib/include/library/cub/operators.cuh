// CUB's function objects, and what its collectives share.
#pragma once

#include <thrust/detail/functional.h>

#define CUB_VERSION 200800

namespace cub {

struct Sum : thrust::plus<> {};
struct Max : thrust::maximum<> {};
struct Min : thrust::minimum<> {};

#ifdef __CUDACC__
namespace detail {

// Room for values that need no constructor, as `__shared__` requires.
template <class T, int N> struct slots {
    alignas(T) char bytes[N * sizeof(T)];
    __device__ T &operator[](int i) { return ((T *)bytes)[i]; }
};

__device__ inline int thread_rank() { return (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x; }

}  // namespace detail
#endif

}  // namespace cub
