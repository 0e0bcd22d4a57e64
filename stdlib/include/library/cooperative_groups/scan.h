// Scans over a tile or a coalesced group.
#pragma once

#include "../cooperative_groups.h"

#ifdef __CUDACC__
#include "detail/operators.h"

namespace cooperative_groups {
namespace detail {

template <class Group> constexpr unsigned most_lanes = Group::size();
template <> inline constexpr unsigned most_lanes<coalesced_group> = 32;

// Each round doubles the run of lanes that a value covers.
template <class Group, class T, class Op> __device__ T scan_lanes(const Group &group, T value, Op op) {
    for (unsigned distance = 1; distance < most_lanes<Group>; distance *= 2) {
        T before = group.shfl_up(value, distance);
        if (group.thread_rank() >= distance) value = op(before, value);
    }
    return value;
}

template <class T> struct prefixes { T inclusive, exclusive; };

template <class Group, class T, class Op> __device__ prefixes<T> scan_narrow(const Group &group, T value, Op op) {
    T inclusive = scan_lanes(group, value, op), before = group.shfl_up(inclusive, 1);
    return {inclusive, group.thread_rank() == 0 ? T{} : before};
}

template <class T, class Op> __device__ prefixes<T> scan(const coalesced_group &group, T value, Op op) {
    return scan_narrow(group, value, op);
}

template <unsigned Size, class T, class Op>
__device__ prefixes<T> scan(const thread_block_tile<Size> &group, T value, Op op) {
    if constexpr (Size <= 32) {
        return scan_narrow(group, value, op);
    } else {
        thread_block_tile<32> warp(0, 1);
        prefixes<T> own = scan_narrow(warp, value, op);
        T totals = scan_lanes(thread_block_tile<Size / 32>(0, 1), group.gather(own.inclusive, 31), op);
        int earlier_warps = group.thread_rank() / 32;
        T before = warp.shfl(totals, earlier_warps - 1);
        if (earlier_warps == 0) return own;
        return {op(before, own.inclusive), warp.thread_rank() == 0 ? before : op(before, own.exclusive)};
    }
}

// A scan that continues from the value of an atomic, and adds the group's total to it.
template <class Group, class Atomic, class T, class Op>
__device__ prefixes<T> scan_update(const Group &group, Atomic &target, T value, Op op) {
    prefixes<T> own = scan(group, value, op);
    if (group.thread_rank() == group.size() - 1) value = update(target, own.inclusive, op);
    T before = group.shfl(value, group.size() - 1);
    return {op(before, own.inclusive), group.thread_rank() == 0 ? before : op(before, own.exclusive)};
}

}

#define MC_SCAN(which)                                                                               \
    template <class Group, class T, class Op = plus<T>>                                              \
    __device__ detail::combined<T, Op> which##_scan(const Group &group, T value, Op op = Op()) {     \
        return detail::scan(group, (detail::combined<T, Op>)value, op).which;                        \
    }                                                                                                \
    template <class Group, class Atomic, class T, class Op = plus<T>>                                \
    __device__ T which##_scan_update(const Group &group, Atomic &&target, T value, Op op = Op()) {   \
        return detail::scan_update(group, target, value, op).which;                                  \
    }
MC_SCAN(inclusive)
MC_SCAN(exclusive)
#undef MC_SCAN

}
#endif
