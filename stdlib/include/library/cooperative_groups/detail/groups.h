// The base of all groups, the block and the grid.
#pragma once

namespace cooperative_groups {
namespace detail {

enum class kind { lanes, warps, block, grid };

inline __device__ unsigned block_size() { return blockDim.x * blockDim.y * blockDim.z; }
inline __device__ unsigned long long block_count() { return (unsigned long long)gridDim.x * gridDim.y * gridDim.z; }
inline __device__ unsigned long long block_rank() {
    return ((unsigned long long)blockIdx.z * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x;
}
inline __device__ unsigned rank_among(unsigned lanes) { return __popc(lanes & ((1u << __mc_lane()) - 1)); }

// The lanes of this thread's aligned run of `size`.
inline __device__ unsigned aligned_lanes(unsigned size) { return ~0u >> (32 - size) << (__mc_lane() & -size); }

// A barrier for an aligned run of `size` threads, which is several warps. Each warp takes a ticket and waits for the
// rest of its round. Tiles of all sizes have their counters in one binary heap.
inline __device__ void sync_warps(unsigned size) {
    if (size >= block_size()) return __syncthreads();
    __shared__ unsigned tickets[32];
    unsigned *counter = &tickets[(1024 + __mc_thread_rank()) / size], warps = size / 32;
    __syncwarp();
    if (__mc_lane() == 0) {
        __threadfence_block();
        unsigned end_of_round = (atomicAdd(counter, 1) / warps + 1) * warps;
        while ((int)(*(volatile unsigned *)counter - end_of_round) < 0) {}
        __threadfence_block();
    }
    __syncwarp();
}

}

class thread_group {
public:
    // `members` is a mask of lanes, or the number of threads in a group of warps.
    __device__ thread_group(detail::kind kind, unsigned members) : kind_(kind), members_(members) {}

    __device__ void sync() const {
        if (kind_ == detail::kind::lanes) __syncwarp(members_);
        else if (kind_ == detail::kind::warps) detail::sync_warps(members_);
        else if (kind_ == detail::kind::block) __syncthreads();
        else __mc_grid_sync();
    }
    __device__ unsigned long long num_threads() const {
        if (kind_ == detail::kind::lanes) return __popc(members_);
        if (kind_ == detail::kind::warps) return members_;
        return detail::block_size() * (kind_ == detail::kind::block ? 1 : detail::block_count());
    }
    __device__ unsigned long long thread_rank() const {
        if (kind_ == detail::kind::lanes) return detail::rank_among(members_);
        if (kind_ == detail::kind::warps) return __mc_thread_rank() % members_;
        return __mc_thread_rank() + (kind_ == detail::kind::block ? 0 : detail::block_rank() * detail::block_size());
    }
    __device__ unsigned long long size() const { return num_threads(); }

    // The lanes whose ranks are in the same run of `size` as this thread's.
    __device__ unsigned lanes_of_tile(unsigned size) const {
        if (size - 1 >= 32 || (size & (size - 1)) != 0) __mc_assert_fail("a tile's size is a power of two up to 32");
        if (kind_ != detail::kind::lanes) return detail::aligned_lanes(size);
        unsigned first = detail::rank_among(members_) & -size;
        return __mc_drop_low_bits(members_, first) & ~__mc_drop_low_bits(members_, first + size);
    }

protected:
    detail::kind kind_;
    unsigned members_;
};

class thread_block : public thread_group {
public:
    struct arrival_token {};

    __device__ thread_block() : thread_group(detail::kind::block, 0) {}
    static __device__ void sync() { __syncthreads(); }
    static __device__ arrival_token barrier_arrive() { return {}; }
    static __device__ void barrier_wait(arrival_token) { sync(); }
    static __device__ unsigned num_threads() { return detail::block_size(); }
    static __device__ unsigned size() { return num_threads(); }
    static __device__ unsigned thread_rank() { return __mc_thread_rank(); }
    static __device__ dim3 group_index() { return dim3(blockIdx.x, blockIdx.y, blockIdx.z); }
    static __device__ dim3 thread_index() { return dim3(threadIdx.x, threadIdx.y, threadIdx.z); }
    static __device__ dim3 dim_threads() { return dim3(blockDim.x, blockDim.y, blockDim.z); }
    static __device__ dim3 group_dim() { return dim_threads(); }
};

class grid_group : public thread_group {
public:
    struct arrival_token {};

    __device__ grid_group() : thread_group(detail::kind::grid, 0) {}
    static __device__ bool is_valid() { return __mc_is_cooperative(); }
    static __device__ void sync() { __mc_grid_sync(); }
    static __device__ arrival_token barrier_arrive() { return {}; }
    static __device__ void barrier_wait(arrival_token) { sync(); }
    static __device__ unsigned long long num_blocks() { return detail::block_count(); }
    static __device__ unsigned long long block_rank() { return detail::block_rank(); }
    static __device__ unsigned long long num_threads() { return num_blocks() * detail::block_size(); }
    static __device__ unsigned long long size() { return num_threads(); }
    static __device__ unsigned long long thread_rank() {
        return block_rank() * detail::block_size() + __mc_thread_rank();
    }
    static __device__ dim3 block_index() { return thread_block::group_index(); }
    static __device__ dim3 dim_blocks() { return dim3(gridDim.x, gridDim.y, gridDim.z); }
    static __device__ dim3 group_dim() { return dim_blocks(); }
    static __device__ dim3 dim_threads() {
        return dim3(gridDim.x * blockDim.x, gridDim.y * blockDim.y, gridDim.z * blockDim.z);
    }
    static __device__ dim3 thread_index() {
        return dim3(blockIdx.x * blockDim.x + threadIdx.x, blockIdx.y * blockDim.y + threadIdx.y,
                    blockIdx.z * blockDim.z + threadIdx.z);
    }
};

}
