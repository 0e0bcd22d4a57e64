// Groups within one warp: moving values of any type between lanes, and `coalesced_group`.
#pragma once

namespace cooperative_groups {
namespace detail {

enum class from { lane, below, above, partner };

template <from Source, class T> __device__ T shuffle_word(unsigned lanes, T word, int operand, int width) {
    if constexpr (Source == from::lane) return __shfl_sync(lanes, word, operand, width);
    else if constexpr (Source == from::below) return __shfl_up_sync(lanes, word, operand, width);
    else if constexpr (Source == from::above) return __shfl_down_sync(lanes, word, operand, width);
    else return __shfl_xor_sync(lanes, word, operand, width);
}

// The widest unit, up to 32 bits, that a T can be read in.
template <unsigned Alignment> struct unit_of { typedef unsigned type; };
template <> struct unit_of<1> { typedef unsigned char type; };
template <> struct unit_of<2> { typedef unsigned short type; };

template <from Source, class T> __device__ T shuffle(unsigned lanes, T value, int operand, int width = 32) {
    typedef typename unit_of<alignof(T)>::type Unit;
    Unit *units = (Unit *)&value;
    for (unsigned i = 0; i < sizeof(T) / sizeof(Unit); i++)
        units[i] = shuffle_word<Source>(lanes, (unsigned)units[i], operand, width);
    return value;
}
template <from Source> __device__ float shuffle(unsigned lanes, float value, int operand, int width = 32) {
    return shuffle_word<Source>(lanes, value, operand, width);
}
template <from Source> __device__ double shuffle(unsigned lanes, double value, int operand, int width = 32) {
    return shuffle_word<Source>(lanes, value, operand, width);
}

// Every group of a warp takes the same number of rounds, which lets the JIT run them side by side.
template <class T> __device__ unsigned match(unsigned lanes, T value) {
    auto key = __mc_match_key(value);
    unsigned peers = 0;
    for (int lane = 0; lane < 32; lane++) peers |= (unsigned)(__shfl_sync(lanes, key, lane) == key) << lane;
    return peers & __ballot_sync(lanes, 1);
}
template <class T> __device__ unsigned match(unsigned lanes, T *value) { return match(lanes, (size_t)value); }

// A group that was cut from another, and its place among its siblings.
class partition : public thread_group {
public:
    __device__ partition(kind kind, unsigned members, unsigned meta_rank, unsigned meta_size)
        : thread_group(kind, members), meta_rank_(meta_rank), meta_size_(meta_size) {}
    __device__ unsigned meta_group_rank() const { return meta_rank_; }
    __device__ unsigned meta_group_size() const { return meta_size_; }

private:
    unsigned meta_rank_, meta_size_;
};

// Votes and matches. Their masks have a bit for each rank, which `Group::by_rank` makes from a bit for each lane.
template <class Group> class lane_group : public partition {
public:
    __device__ lane_group(unsigned lanes, unsigned meta_rank, unsigned meta_size)
        : partition(kind::lanes, lanes, meta_rank, meta_size) {}
    __device__ unsigned lanes() const { return members_; }
    __device__ void sync() const { __syncwarp(members_); }
    __device__ int any(int vote) const { return __any_sync(members_, vote); }
    __device__ int all(int vote) const { return __all_sync(members_, vote); }
    __device__ unsigned ballot(int vote) const { return Group::by_rank(members_, __ballot_sync(members_, vote)); }
    template <class T> __device__ unsigned match_any(T value) const {
        return Group::by_rank(members_, match(members_, value));
    }
    template <class T> __device__ unsigned match_all(T value, int &all_same) const {
        unsigned peers = match_any(value);
        all_same = peers == ballot(1);
        return all_same ? peers : 0;
    }
};

}

// Any set of a warp's lanes, ranked in the order of their lanes.
class coalesced_group : public detail::lane_group<coalesced_group> {
public:
    explicit __device__ coalesced_group(unsigned lanes, unsigned meta_rank = 0, unsigned meta_size = 1)
        : detail::lane_group<coalesced_group>(lanes, meta_rank, meta_size) {}
    __device__ unsigned num_threads() const { return __popc(members_); }
    __device__ unsigned size() const { return num_threads(); }
    __device__ unsigned thread_rank() const { return detail::rank_among(members_); }

    template <class T> __device__ T shfl(T value, unsigned rank) const {
        int lane = __ffs(__mc_drop_low_bits(members_, rank)) - 1;
        return detail::shuffle<detail::from::lane>(members_, value, rank < size() ? lane : __mc_lane());
    }
    template <class T> __device__ T shfl_up(T value, int delta) const { return shfl(value, thread_rank() - delta); }
    template <class T> __device__ T shfl_down(T value, int delta) const { return shfl(value, thread_rank() + delta); }

    static __device__ unsigned by_rank(unsigned lanes, unsigned mask) {
        unsigned packed = 0;
        for (unsigned bit = 1; lanes != 0; lanes &= lanes - 1, bit <<= 1) packed |= mask & lanes & -lanes ? bit : 0;
        return packed;
    }
};

}
