// What only device code can do with 16-bit floats: maths, shuffles and atomics. See `define.h` for the macros.

#define MC_MATH(name, value)                       \
    inline __device__ MC_ONE h##name(MC_ONE a) {   \
        float x = a;                               \
        return value;                              \
    }                                              \
    inline __device__ MC_TWO h2##name(MC_TWO a) { return MC_TWO(h##name(a.x), h##name(a.y)); }
MC_MATH(ceil, ceilf(x))
MC_MATH(floor, floorf(x))
MC_MATH(trunc, truncf(x))
MC_MATH(rint, rintf(x))
MC_MATH(sqrt, sqrtf(x))
MC_MATH(rcp, 1 / x)
MC_MATH(tanh_approx, tanhf(x))
// A float's last bit could tip these over a tie.
MC_MATH(rsqrt, 1 / sqrt((double)x))
MC_MATH(exp, exp((double)x))
MC_MATH(exp2, exp2((double)x))
MC_MATH(exp10, exp10((double)x))
MC_MATH(log, log((double)x))
MC_MATH(log2, log2((double)x))
MC_MATH(log10, log10((double)x))
MC_MATH(sin, sin((double)x))
MC_MATH(cos, cos((double)x))
MC_MATH(tanh, tanh((double)x))
#undef MC_MATH

inline __device__ unsigned __mc_pair_bits(MC_TWO a) { return a.x.__x | (unsigned)a.y.__x << 16; }
inline __device__ MC_TWO MC_NAME(__mc_bits_as_, 2)(unsigned bits) {
    return MC_TWO(MC_NAME(__ushort_as_, )(bits), MC_NAME(__ushort_as_, )(bits >> 16));
}

#define MC_SHUFFLE(name)                                                                              \
    inline __device__ MC_ONE name##_sync(unsigned mask, MC_ONE a, int lane, int width = 32) {         \
        return MC_NAME(__ushort_as_, )(name##_sync(mask, (unsigned)a.__x, lane, width));              \
    }                                                                                                 \
    inline __device__ MC_TWO name##_sync(unsigned mask, MC_TWO a, int lane, int width = 32) {         \
        return MC_NAME(__mc_bits_as_, 2)(name##_sync(mask, __mc_pair_bits(a), lane, width));          \
    }                                                                                                 \
    inline __device__ MC_ONE name(MC_ONE a, int lane, int width = 32) {                               \
        return name##_sync(__activemask(), a, lane, width);                                           \
    }                                                                                                 \
    inline __device__ MC_TWO name(MC_TWO a, int lane, int width = 32) {                               \
        return name##_sync(__activemask(), a, lane, width);                                           \
    }
MC_SHUFFLE(__shfl)
MC_SHUFFLE(__shfl_up)
MC_SHUFFLE(__shfl_down)
MC_SHUFFLE(__shfl_xor)
#undef MC_SHUFFLE

#define MC_ATOMIC_ADD(T, Bits, to_bits, from_bits, add)                                     \
    inline __device__ T atomicAdd(T *address, T value) {                                    \
        Bits found = *(Bits *)address, expected;                                            \
        do {                                                                                \
            expected = found;                                                               \
            Bits sum = to_bits(add(from_bits(expected), value));                            \
            found = atomicCAS((Bits *)address, expected, sum);                              \
        } while (found != expected);                                                        \
        return from_bits(found);                                                            \
    }
MC_ATOMIC_ADD(MC_ONE, unsigned short, MC_NAME(__, _as_ushort), MC_NAME(__ushort_as_, ), __hadd)
MC_ATOMIC_ADD(MC_TWO, unsigned, __mc_pair_bits, MC_NAME(__mc_bits_as_, 2), __hadd2)
#undef MC_ATOMIC_ADD
