// Scans and reductions across a block, through shared memory. As with the real ones, put a barrier between two uses of
// the same storage. The choice of algorithm is a hint.
#pragma once

#include <cub/warp/warp_scan.cuh>

#ifdef __CUDACC__
namespace cub {

enum BlockReduceAlgorithm { BLOCK_REDUCE_RAKING_COMMUTATIVE_ONLY, BLOCK_REDUCE_RAKING, BLOCK_REDUCE_WARP_REDUCTIONS };
enum BlockScanAlgorithm { BLOCK_SCAN_RAKING, BLOCK_SCAN_RAKING_MEMOIZE, BLOCK_SCAN_WARP_SCANS };

namespace detail {
template <class T, int N, class Op> __device__ T fold_items(T (&items)[N], Op op) {
    T total = items[0];
    for (int i = 1; i < N; i++) total = op(total, items[i]);
    return total;
}
}  // namespace detail

template <class T, int X, BlockReduceAlgorithm = BLOCK_REDUCE_WARP_REDUCTIONS, int Y = 1, int Z = 1> class BlockReduce {
public:
    typedef detail::slots<T, X * Y * Z> TempStorage;
    __device__ BlockReduce(TempStorage &storage) : values(storage) {}

    // Only the first thread gets the result.
    template <class Op> __device__ T Reduce(T value, Op op, int valid = X * Y * Z) {
        const int me = detail::thread_rank();
        values[me] = value;
        for (int distance = 1; distance < X * Y * Z; distance *= 2) {
            __syncthreads();
            if ((me & (2 * distance - 1)) == 0 && me + distance < min(valid, X * Y * Z))
                values[me] = value = op(value, values[me + distance]);
        }
        return value;
    }
    template <int N, class Op> __device__ T Reduce(T (&items)[N], Op op) {
        return Reduce(detail::fold_items(items, op), op);
    }
    __device__ T Sum(T value, int valid = X * Y * Z) { return Reduce(value, cub::Sum(), valid); }
    template <int N> __device__ T Sum(T (&items)[N]) { return Reduce(items, cub::Sum()); }

private:
    TempStorage &values;
};

template <class T, int X, BlockScanAlgorithm = BLOCK_SCAN_RAKING, int Y = 1, int Z = 1> class BlockScan {
public:
    typedef detail::slots<T, X * Y * Z> TempStorage;
    __device__ BlockScan(TempStorage &storage) : sums(storage) {}

    template <class Op> __device__ void InclusiveScan(T value, T &result, Op op) { result = scan(value, op); }
    template <class Op> __device__ void ExclusiveScan(T value, T &result, T start, Op op) {
        scan(value, op);
        result = me() == 0 ? start : T(op(start, sums[me() - 1]));
    }
    template <int N, class Op> __device__ void InclusiveScan(T (&items)[N], T (&results)[N], Op op) {
        scan(detail::fold_items(items, op), op);
        results[0] = me() == 0 ? items[0] : T(op(sums[me() - 1], items[0]));
        for (int i = 1; i < N; i++) results[i] = op(results[i - 1], items[i]);
    }
    template <int N, class Op> __device__ void ExclusiveScan(T (&items)[N], T (&results)[N], T start, Op op) {
        ExclusiveScan(detail::fold_items(items, op), start, start, op);
        for (int i = 0; i < N; i++) {
            T next = op(start, items[i]);
            results[i] = start;
            start = next;
        }
    }

    // `In` and `Out` are single values or arrays. `total` leaves out `start`.
    template <class In, class Out, class Op> __device__ void InclusiveScan(In &&in, Out &out, Op op, T &total) {
        InclusiveScan(in, out, op);
        total = sums[X * Y * Z - 1];
    }
    template <class In, class Out, class Op> __device__ void ExclusiveScan(In &&in, Out &out, T start, Op op, T &total) {
        ExclusiveScan(in, out, start, op);
        total = sums[X * Y * Z - 1];
    }
    template <class In, class Out> __device__ void InclusiveSum(In &&in, Out &out) { InclusiveScan(in, out, Sum()); }
    template <class In, class Out> __device__ void ExclusiveSum(In &&in, Out &out) {
        ExclusiveScan(in, out, T(), Sum());
    }
    template <class In, class Out> __device__ void InclusiveSum(In &&in, Out &out, T &total) {
        InclusiveScan(in, out, Sum(), total);
    }
    template <class In, class Out> __device__ void ExclusiveSum(In &&in, Out &out, T &total) {
        ExclusiveScan(in, out, T(), Sum(), total);
    }

private:
    TempStorage &sums;

    __device__ static int me() { return detail::thread_rank(); }

    // Leaves every thread's inclusive sum in `sums`.
    template <class Op> __device__ T scan(T value, Op op) {
        for (int distance = 1;; distance *= 2) {
            sums[me()] = value;
            __syncthreads();
            if (distance >= X * Y * Z) return value;
            if (me() >= distance) value = op(sums[me() - distance], value);
            __syncthreads();
        }
    }
};

}  // namespace cub
#endif
