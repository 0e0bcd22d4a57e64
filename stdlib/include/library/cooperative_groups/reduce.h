// Reductions over a tile or a coalesced group. Every thread gets the result.
#pragma once

#include "scan.h"

#ifdef __CUDACC__
namespace cooperative_groups {

template <unsigned Size, class T, class Op>
__device__ detail::combined<T, Op> reduce(const thread_block_tile<Size> &tile, T value, Op op) {
    detail::combined<T, Op> total = value;
    if constexpr (Size <= 32) {
        for (unsigned distance = Size / 2; distance != 0; distance /= 2)
            total = op(total, tile.shfl_xor(total, distance));
        return total;
    } else {
        total = reduce(thread_block_tile<32>(0, 1), total, op);
        return reduce(thread_block_tile<Size / 32>(0, 1), tile.gather(total, 0), op);
    }
}

template <class T, class Op> __device__ detail::combined<T, Op> reduce(const coalesced_group &group, T value, Op op) {
    return group.shfl(detail::scan_lanes(group, (detail::combined<T, Op>)value, op), group.size() - 1);
}

template <class Group, class Atomic, class T, class Op>
__device__ void reduce_update_async(const Group &group, Atomic &&target, T value, Op op) {
    T total = reduce(group, value, op);
    if (group.thread_rank() == 0) detail::update(target, total, op);
}

template <class Group, class Atomic, class T, class Op>
__device__ void reduce_store_async(const Group &group, Atomic &&target, T value, Op op) {
    T total = reduce(group, value, op);
    if (group.thread_rank() == 0) target.store(total);
}
template <class Group, class Target, class T, class Op>
__device__ void reduce_store_async(const Group &group, Target *target, T value, Op op) {
    T total = reduce(group, value, op);
    if (group.thread_rank() == 0) *target = total;
}

}
#endif
