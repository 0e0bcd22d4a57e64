// What the lanes of a warp do together: votes, shuffles, matches and reductions.
//
// The IR's lane masks have 64 bits and CUDA's have 32. The old forms without `_sync` name whichever lanes
// happen to run together.

__device__ uint64_t __mc_active() __intrinsic__("activemask");
__device__ void __mc_sync_warp(uint64_t mask) __intrinsic__("bar.warp.sync");
__device__ uint64_t __mc_ballot(bool vote, uint64_t mask) __intrinsic__("vote.sync.ballot");
__device__ bool __mc_any(bool vote, uint64_t mask) __intrinsic__("vote.sync.any");
__device__ bool __mc_all(bool vote, uint64_t mask) __intrinsic__("vote.sync.all");

__device__ unsigned __activemask() { return (unsigned)__mc_active(); }
__device__ void __syncwarp(unsigned mask = 0xffffffff) { __mc_sync_warp(mask); }
__device__ unsigned __ballot_sync(unsigned mask, int predicate) { return (unsigned)__mc_ballot(predicate != 0, mask); }
__device__ int __any_sync(unsigned mask, int predicate) { return __mc_any(predicate != 0, mask); }
__device__ int __all_sync(unsigned mask, int predicate) { return __mc_all(predicate != 0, mask); }
__device__ int __uni_sync(unsigned mask, int predicate) {
    return __all_sync(mask, predicate) == __any_sync(mask, predicate);
}
__device__ unsigned __ballot(int predicate) { return (unsigned)__mc_ballot(predicate != 0, __mc_active()); }
__device__ int __any(int predicate) { return __mc_any(predicate != 0, __mc_active()); }
__device__ int __all(int predicate) { return __mc_all(predicate != 0, __mc_active()); }

// `name##_sync` and `name` for values of type T, which travel as `Carrier`.
#define SHUFFLE(name, mode, T, Carrier)                                                \
    __device__ T name##_sync(unsigned mask, T value, int lane, int width = warpSize) { \
        return __mc_shuffle_##mode((Carrier)value, lane, width, mask);                 \
    }                                                                                  \
    __device__ T name(T value, int lane, int width = warpSize) {                       \
        return __mc_shuffle_##mode((Carrier)value, lane, width, __mc_active());        \
    }

// The instruction moves 32 bits, so a wider value goes in two halves.
#define SHUFFLES(name, mode)                                                                      \
    __device__ int __mc_shuffle_##mode(int value, int lane, int width, uint64_t mask)             \
        __intrinsic__(MNEMONIC(shfl.sync.mode.i32));                                              \
    __device__ float __mc_shuffle_##mode(float value, int lane, int width, uint64_t mask)         \
        __intrinsic__(MNEMONIC(shfl.sync.mode.f32));                                              \
    __device__ uint64_t __mc_shuffle_##mode(uint64_t value, int lane, int width, uint64_t mask) { \
        unsigned low = __mc_shuffle_##mode((int)value, lane, width, mask);                        \
        return (uint64_t)__mc_shuffle_##mode((int)(value >> 32), lane, width, mask) << 32 | low;  \
    }                                                                                             \
    __device__ double __mc_shuffle_##mode(double value, int lane, int width, uint64_t mask) {     \
        uint64_t bits = __double_as_longlong(value);                                              \
        return __longlong_as_double(__mc_shuffle_##mode(bits, lane, width, mask));                \
    }                                                                                             \
    SHUFFLE(name, mode, int, int)                                                                 \
    SHUFFLE(name, mode, unsigned, int)                                                            \
    SHUFFLE(name, mode, long, uint64_t)                                                           \
    SHUFFLE(name, mode, unsigned long, uint64_t)                                                  \
    SHUFFLE(name, mode, long long, uint64_t)                                                      \
    SHUFFLE(name, mode, unsigned long long, uint64_t)                                             \
    SHUFFLE(name, mode, float, float)                                                             \
    SHUFFLE(name, mode, double, double)

SHUFFLES(__shfl, idx)
SHUFFLES(__shfl_up, up)
SHUFFLES(__shfl_down, down)
SHUFFLES(__shfl_xor, bfly)
#undef SHUFFLES
#undef SHUFFLE

// Values match by their bits: -0 is not +0, and a NaN matches itself.
__device__ int __mc_match_key(float value) __intrinsic__("mov.i32.f32");
__device__ long long __mc_match_key(double value) __intrinsic__("mov.i64.f64");
template <typename T> __device__ T __mc_match_key(T value) { return value; }

// Each round, the lowest lane that is left shows its value and leaves with all the lanes that share it.
template <typename T> __device__ unsigned __mc_match(unsigned mask, T key) {
    unsigned peers = 0;
    for (unsigned left = __ballot_sync(mask, 1); left != 0;) {
        bool same = __shfl_sync(mask, key, __ffs(left) - 1) == key;
        unsigned group = __ballot_sync(mask, same);
        peers = same ? group : peers;
        left &= ~group;
    }
    return peers;
}
template <typename T> __device__ unsigned __match_any_sync(unsigned mask, T value) {
    return __mc_match(mask, __mc_match_key(value));
}
template <typename T> __device__ unsigned __match_all_sync(unsigned mask, T value, int *all_same) {
    unsigned lanes = __ballot_sync(mask, 1);
    bool same = __match_any_sync(mask, value) == lanes;
    *all_same = same;
    return same ? lanes : 0;
}

// A whole warp combines in five butterfly steps. Any other set of lanes is read one lane at a time.
#define REDUCE(name, T, combined)                                    \
    __device__ T __reduce_##name##_sync(unsigned mask, T value) {    \
        unsigned left = __ballot_sync(mask, 1);                      \
        T a = value;                                                 \
        if (left == 0xffffffff) {                                    \
            for (int distance = 16; distance != 0; distance >>= 1) { \
                T b = __shfl_xor_sync(mask, a, distance);            \
                a = combined;                                        \
            }                                                        \
            return a;                                                \
        }                                                            \
        a = __shfl_sync(mask, value, __ffs(left) - 1);               \
        while ((left &= left - 1) != 0) {                            \
            T b = __shfl_sync(mask, value, __ffs(left) - 1);         \
            a = combined;                                            \
        }                                                            \
        return a;                                                    \
    }
REDUCE(add, unsigned, a + b)
REDUCE(min, unsigned, min(a, b))
REDUCE(max, unsigned, max(a, b))
REDUCE(min, int, min(a, b))
REDUCE(max, int, max(a, b))
REDUCE(and, unsigned, a & b)
REDUCE(or, unsigned, a | b)
REDUCE(xor, unsigned, a ^ b)
#undef REDUCE
__device__ int __reduce_add_sync(unsigned mask, int value) { return __reduce_add_sync(mask, (unsigned)value); }

// A thread's place in its block, and in its warp.
__device__ unsigned __mc_thread_rank() { return (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x; }
__device__ unsigned __mc_lane() __intrinsic__("mov.u32 %laneid");

// `mask` without its lowest `count` set bits. A binary search finds the last place with at most that many below it.
__device__ unsigned __mc_drop_low_bits(unsigned mask, unsigned count) {
    unsigned place = 0;
    for (unsigned step = 16; step != 0; step /= 2) place += __popc(mask << (32 - place - step)) <= count ? step : 0;
    return count < __popc(mask) ? mask >> place << place : 0;
}
