// Cooperative groups: sets of threads that synchronise and share values.
//
// Every group is a `thread_group`, which records its kind. Once calls are inlined the kind is a constant, so a
// group costs no more than the built-ins it stands for.
#ifndef _COOPERATIVE_GROUPS_H_
#define _COOPERATIVE_GROUPS_H_

namespace cooperative_groups {}

#ifdef __CUDACC__
#include "cooperative_groups/detail/groups.h"
#include "cooperative_groups/detail/lanes.h"
#include "cooperative_groups/detail/tiles.h"

namespace cooperative_groups {

inline __device__ grid_group this_grid() { return grid_group(); }
inline __device__ thread_block this_thread_block() { return thread_block(); }
inline __device__ coalesced_group coalesced_threads() { return coalesced_group(__activemask()); }
inline __device__ thread_block_tile<1> this_thread() { return thread_block_tile<1>(0, 1); }

// Wide tiles have shared memory of their own, so they leave this unused.
template <unsigned MaxBlockSize = 1024> struct block_tile_memory {};
template <unsigned MaxBlockSize> __device__ thread_block this_thread_block(block_tile_memory<MaxBlockSize> &) {
    return thread_block();
}

template <unsigned Size, class Parent>
__device__ thread_block_tile<Size, Parent> tiled_partition(const Parent &parent) {
    return thread_block_tile<Size, Parent>(parent.thread_rank() / Size, (parent.size() + Size - 1) / Size);
}

inline __device__ coalesced_group tiled_partition(const coalesced_group &parent, unsigned size) {
    unsigned tile = parent.thread_rank() / size;
    return coalesced_group(parent.lanes_of_tile(size), tile, (parent.size() + size - 1) / size);
}
inline __device__ thread_group tiled_partition(const thread_group &parent, unsigned size) {
    return thread_group(detail::kind::lanes, parent.lanes_of_tile(size));
}

template <class Group, class Label> __device__ coalesced_group labeled_partition(const Group &parent, Label label) {
    return coalesced_group(detail::match(parent.lanes(), label));
}
template <class Group> __device__ coalesced_group binary_partition(const Group &parent, bool side) {
    unsigned ayes = __ballot_sync(parent.lanes(), side), noes = __ballot_sync(parent.lanes(), !side);
    return coalesced_group(side ? ayes : noes, side, 2);
}

template <class Group> __device__ void sync(const Group &group) { group.sync(); }
template <class Group> __device__ void synchronize(const Group &group) { group.sync(); }
template <class Group> __device__ unsigned long long thread_rank(const Group &group) { return group.thread_rank(); }
template <class Group> __device__ unsigned long long group_size(const Group &group) { return group.size(); }

template <class Group, class Function, class... Arguments>
__device__ void invoke_one(const Group &group, Function &&function, Arguments &&...arguments) {
    if (group.thread_rank() == 0) function(static_cast<Arguments &&>(arguments)...);
}
template <class Group, class Function, class... Arguments>
__device__ auto invoke_one_broadcast(const Group &group, Function &&function, Arguments &&...arguments)
    -> decltype(function(static_cast<Arguments &&>(arguments)...)) {
    decltype(function(static_cast<Arguments &&>(arguments)...)) result{};
    if (group.thread_rank() == 0) result = function(static_cast<Arguments &&>(arguments)...);
    return group.shfl(result, 0);
}

}
#endif

#endif
