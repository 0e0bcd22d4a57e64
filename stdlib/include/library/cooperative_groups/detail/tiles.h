// Tiles: aligned runs of a block's threads, with a size that is known at compile time.
#pragma once

namespace cooperative_groups {
namespace detail {

template <unsigned Size, bool IsWide = (Size > 32)> class tile : public lane_group<tile<Size, IsWide>> {
public:
    __device__ tile(unsigned meta_rank, unsigned meta_size)
        : lane_group<tile<Size, IsWide>>(aligned_lanes(Size), meta_rank, meta_size) {}

    template <class T> __device__ T shfl(T value, int rank) const {
        return shuffle<from::lane>(this->lanes(), value, rank, Size);
    }
    template <class T> __device__ T shfl_up(T value, unsigned delta) const {
        return shuffle<from::below>(this->lanes(), value, delta, Size);
    }
    template <class T> __device__ T shfl_down(T value, unsigned delta) const {
        return shuffle<from::above>(this->lanes(), value, delta, Size);
    }
    template <class T> __device__ T shfl_xor(T value, unsigned mask) const {
        return shuffle<from::partner>(this->lanes(), value, mask, Size);
    }
    static __device__ unsigned by_rank(unsigned, unsigned mask) { return mask >> (__mc_lane() & -Size); }
};

// Shared memory with room for a T from each warp of the block.
template <class T> __device__ T *warp_slots() {
    __shared__ __align__(16) char slots[32 * sizeof(T)];
    return (T *)slots;
}

// A tile of several warps, which talk through shared memory.
template <unsigned Size> class tile<Size, true> : public partition {
public:
    __device__ tile(unsigned meta_rank, unsigned meta_size) : partition(kind::warps, Size, meta_rank, meta_size) {}
    static __device__ void sync() { sync_warps(Size); }

    // Lane `lane` of each warp offers its value. Gives every lane `i` that of the tile's warp `i % (Size / 32)`.
    template <class T> static __device__ T gather(T value, unsigned lane) {
        unsigned warp = __mc_thread_rank() / 32, warps = Size / 32;
        if (__mc_lane() == lane) warp_slots<T>()[warp] = value;
        sync();
        value = warp_slots<T>()[(warp & -warps) + __mc_lane() % warps];
        sync();
        return value;
    }

    // All threads must name the same rank.
    template <class T> __device__ T shfl(T value, int rank) const {
        return shuffle<from::lane>(~0u, gather(value, rank % 32), rank / 32);
    }
    __device__ int any(int vote) const { return __any_sync(~0u, gather(__any_sync(~0u, vote), 0)); }
    __device__ int all(int vote) const { return !any(!vote); }
};

}

template <unsigned Size, class Parent = void> class thread_block_tile;

template <unsigned Size> class thread_block_tile<Size, void> : public detail::tile<Size> {
    static_assert(Size - 1 < 1024 && (Size & (Size - 1)) == 0, "a tile's size is a power of two up to 1024");

public:
    __device__ thread_block_tile(unsigned meta_rank, unsigned meta_size) : detail::tile<Size>(meta_rank, meta_size) {}
    static __device__ constexpr unsigned num_threads() { return Size; }
    static __device__ constexpr unsigned size() { return Size; }
    static __device__ unsigned thread_rank() { return __mc_thread_rank() % Size; }
};

template <unsigned Size, class Parent> class thread_block_tile : public thread_block_tile<Size, void> {
public:
    __device__ thread_block_tile(unsigned meta_rank, unsigned meta_size)
        : thread_block_tile<Size, void>(meta_rank, meta_size) {}
};

}
