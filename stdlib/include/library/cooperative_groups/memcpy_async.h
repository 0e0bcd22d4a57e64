// Copies that a group shares. Each thread's part is done at once, so waiting is only a barrier.
#pragma once

#include "../cooperative_groups.h"
#include "../cuda/detail/copy.h"

#ifdef __CUDACC__
namespace cooperative_groups {

template <class Group, class T, class Size>
__device__ void memcpy_async(const Group &group, T *to, const T *from, Size bytes) {
    cuda::detail::copy(group.thread_rank(), group.size(), to, from, bytes);
}

// This form counts elements, and copies as many as both sides have.
template <class Group, class T, class ToCount, class FromCount>
__device__ void memcpy_async(const Group &group, T *to, ToCount to_count, const T *from, FromCount from_count) {
    memcpy_async(group, to, from, min((size_t)to_count, (size_t)from_count) * sizeof(T));
}

template <class Group> __device__ void wait(const Group &group) { group.sync(); }
template <unsigned Stages, class Group> __device__ void wait_prior(const Group &group) { group.sync(); }

}
#endif
