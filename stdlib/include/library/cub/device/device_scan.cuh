// Reductions, scans and sorts across the device, on top of Thrust's. A call with null storage only asks how much it
// needs. Ours allocate for themselves, so they ask for one byte.
#pragma once

#include <cub/operators.cuh>
#include <thrust/detail/all.h>

#ifndef __MINICUDA_DEVICE__
namespace cub {
namespace detail {

template <class Work> cudaError_t run(void *storage, size_t &bytes, cudaStream_t stream, Work work) try {
    if (storage) work(thrust::cuda::par_nosync.on(stream));
    else bytes = 1;
    return cudaSuccess;
} catch (const thrust::system_error &error) {
    return cudaError_t(error.code().value());
} catch (const std::bad_alloc &) {
    return cudaErrorMemoryAllocation;
}

template <class It> using value_of = thrust::detail::value_of<It>;

template <class Key, class Value>
cudaError_t sort(void *storage, size_t &bytes, const Key *keys, Key *sorted, const Value *values, Value *moved, size_t n,
                 bool descending, int first_bit, int last_bit, cudaStream_t stream) {
    static_assert(thrust::detail::is_number<Key>, "minicuda's DeviceRadixSort sorts only built-in numbers");
    return detail::run(storage, bytes, stream, [&](auto policy) {
        thrust::copy_n(policy, keys, n, sorted);
        if (values) thrust::copy_n(policy, values, n, moved);
        const char kind = thrust::detail::number_kind<Key>;
        thrust::detail::check(
            __minicuda_sort(sorted, kind, sizeof(Key), moved, sizeof(Value), n, descending, first_bit, last_bit, stream),
            "CUB could not sort");
    });
}

}  // namespace detail

struct DeviceReduce {
    template <class In, class Out, class Op, class T>
    static cudaError_t Reduce(void *storage, size_t &bytes, In in, Out out, long n, Op op, T start,
                              cudaStream_t stream = 0) {
        typedef std::common_type_t<T, detail::value_of<In>> Total;
        return detail::run(storage, bytes, stream, [&](auto policy) {
            thrust::fill_n(policy, out, 1, thrust::reduce(policy, in, in + n, Total(start), op));
        });
    }
    template <class In, class Out>
    static cudaError_t Sum(void *storage, size_t &bytes, In in, Out out, long n, cudaStream_t stream = 0) {
        return Reduce(storage, bytes, in, out, n, cub::Sum(), detail::value_of<Out>(), stream);
    }
    template <class In, class Out>
    static cudaError_t Min(void *storage, size_t &bytes, In in, Out out, long n, cudaStream_t stream = 0) {
        return Reduce(storage, bytes, in, out, n, cub::Min(), std::numeric_limits<detail::value_of<In>>::max(), stream);
    }
    template <class In, class Out>
    static cudaError_t Max(void *storage, size_t &bytes, In in, Out out, long n, cudaStream_t stream = 0) {
        const auto lowest = std::numeric_limits<detail::value_of<In>>::lowest();
        return Reduce(storage, bytes, in, out, n, cub::Max(), lowest, stream);
    }
};

struct DeviceScan {
    template <class In, class Out, class Op>
    static cudaError_t InclusiveScan(void *storage, size_t &bytes, In in, Out out, Op op, long n,
                                     cudaStream_t stream = 0) {
        return detail::run(storage, bytes, stream,
                           [&](auto policy) { thrust::inclusive_scan(policy, in, in + n, out, op); });
    }
    template <class In, class Out, class Op, class T>
    static cudaError_t ExclusiveScan(void *storage, size_t &bytes, In in, Out out, Op op, T start, long n,
                                     cudaStream_t stream = 0) {
        typedef std::common_type_t<T, detail::value_of<In>> Total;
        return detail::run(storage, bytes, stream,
                           [&](auto policy) { thrust::exclusive_scan(policy, in, in + n, out, Total(start), op); });
    }
    template <class In, class Out>
    static cudaError_t InclusiveSum(void *storage, size_t &bytes, In in, Out out, long n, cudaStream_t stream = 0) {
        return InclusiveScan(storage, bytes, in, out, Sum(), n, stream);
    }
    template <class In, class Out>
    static cudaError_t ExclusiveSum(void *storage, size_t &bytes, In in, Out out, long n, cudaStream_t stream = 0) {
        return ExclusiveScan(storage, bytes, in, out, Sum(), detail::value_of<In>(), n, stream);
    }
};

#define MINICUDA_SORTS(Order, descending)                                                                             \
    template <class Key>                                                                                              \
    static cudaError_t SortKeys##Order(void *storage, size_t &bytes, const Key *keys, Key *sorted, size_t n,          \
                                       int first_bit = 0, int last_bit = 8 * sizeof(Key), cudaStream_t stream = 0) {  \
        return detail::sort<Key, char>(storage, bytes, keys, sorted, 0, 0, n, descending, first_bit, last_bit, stream); \
    }                                                                                                                 \
    template <class Key, class Value>                                                                                 \
    static cudaError_t SortPairs##Order(void *storage, size_t &bytes, const Key *keys, Key *sorted,                   \
                                        const Value *values, Value *moved, size_t n, int first_bit = 0,               \
                                        int last_bit = 8 * sizeof(Key), cudaStream_t stream = 0) {                    \
        return detail::sort(storage, bytes, keys, sorted, values, moved, n, descending, first_bit, last_bit, stream); \
    }
struct DeviceRadixSort {
    MINICUDA_SORTS(, false)
    MINICUDA_SORTS(Descending, true)
};
#undef MINICUDA_SORTS

}  // namespace cub
#endif
