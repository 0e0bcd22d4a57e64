// Scans and reductions across a warp, or across each group of `Lanes` lanes in it, by shuffles.
#pragma once

#include <cub/operators.cuh>

#ifdef __CUDACC__
namespace cub {
namespace detail {

// Shuffles values of any type, a word at a time.
template <int Lanes> struct lane_group {
    static_assert(Lanes <= 32 && (Lanes & (Lanes - 1)) == 0, "minicuda's CUB needs a power of two as a warp's size");

    __device__ static int lane() { return thread_rank() % Lanes; }
    template <class T> __device__ static T from(T value, int source) {
        const unsigned members = (~0u >> (32 - Lanes)) << (thread_rank() % 32 / Lanes * Lanes);
        unsigned words[(sizeof(T) + 3) / 4] = {};
        memcpy(words, &value, sizeof(T));
        for (unsigned &word : words) word = __shfl_sync(members, word, source, Lanes);
        memcpy(&value, words, sizeof(T));
        return value;
    }
};

}  // namespace detail

template <class T, int Lanes = 32> class WarpReduce {
    typedef detail::lane_group<Lanes> group;

public:
    struct TempStorage {};
    __device__ WarpReduce(TempStorage &) {}

    // Only the first lane gets the result.
    template <class Op> __device__ T Reduce(T value, Op op, int valid = Lanes) {
        for (int distance = 1; distance < Lanes; distance *= 2) {
            T other = group::from(value, group::lane() + distance);
            if (group::lane() + distance < valid) value = op(value, other);
        }
        return value;
    }
    __device__ T Sum(T value, int valid = Lanes) { return Reduce(value, cub::Sum(), valid); }
};

template <class T, int Lanes = 32> class WarpScan {
    typedef detail::lane_group<Lanes> group;

public:
    struct TempStorage {};
    __device__ WarpScan(TempStorage &) {}

    __device__ T Broadcast(T value, unsigned lane) { return group::from(value, lane); }

    template <class Op> __device__ void InclusiveScan(T value, T &result, Op op) {
        for (int distance = 1; distance < Lanes; distance *= 2) {
            T other = group::from(value, group::lane() - distance);
            if (group::lane() >= distance) value = op(other, value);
        }
        result = value;
    }
    template <class Op> __device__ void InclusiveScan(T value, T &result, Op op, T &total) {
        InclusiveScan(value, result, op);
        total = Broadcast(result, Lanes - 1);
    }
    template <class Op> __device__ void ExclusiveScan(T value, T &result, T start, Op op, T &total) {
        InclusiveScan(value, value, op, total);
        T before = group::from(value, group::lane() - 1);
        result = group::lane() == 0 ? start : T(op(start, before));
    }
    template <class Op> __device__ void ExclusiveScan(T value, T &result, T start, Op op) {
        T total = value;
        ExclusiveScan(value, result, start, op, total);
    }
    __device__ void InclusiveSum(T value, T &result) { InclusiveScan(value, result, Sum()); }
    __device__ void InclusiveSum(T value, T &result, T &total) { InclusiveScan(value, result, Sum(), total); }
    __device__ void ExclusiveSum(T value, T &result) { ExclusiveScan(value, result, T(), Sum()); }
    __device__ void ExclusiveSum(T value, T &result, T &total) { ExclusiveScan(value, result, T(), Sum(), total); }
};

}  // namespace cub
#endif
