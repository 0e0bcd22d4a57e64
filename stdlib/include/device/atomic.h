// Atomics. Each gives the value that it found in memory.
//
// The `_block` and `_system` forms differ only in who must see them as atomic. Here everyone does.

#define ATOMIC(name, T, op) __device__ T name(T *address, T value) __intrinsic__(MNEMONIC(atom.op));

#define INTEGER_ATOMICS(scope, T, format)     \
    ATOMIC(atomicAdd##scope, T, add.format)   \
    ATOMIC(atomicExch##scope, T, exch.format) \
    ATOMIC(atomicMin##scope, T, min.format)   \
    ATOMIC(atomicMax##scope, T, max.format)   \
    ATOMIC(atomicAnd##scope, T, and.format)   \
    ATOMIC(atomicOr##scope, T, or.format)     \
    ATOMIC(atomicXor##scope, T, xor.format)   \
    __device__ T atomicCAS##scope(T *address, T expected, T value) __intrinsic__(MNEMONIC(atom.cas.format));

#define ATOMICS(scope)                                                                                         \
    INTEGER_ATOMICS(scope, int, s32)                                                                           \
    INTEGER_ATOMICS(scope, unsigned, u32)                                                                      \
    INTEGER_ATOMICS(scope, unsigned long long, u64)                                                            \
    ATOMIC(atomicMin##scope, long long, min.s64)                                                               \
    ATOMIC(atomicMax##scope, long long, max.s64)                                                               \
    ATOMIC(atomicAnd##scope, long long, and.s64)                                                               \
    ATOMIC(atomicOr##scope, long long, or.s64)                                                                 \
    ATOMIC(atomicXor##scope, long long, xor.s64)                                                               \
    ATOMIC(atomicAdd##scope, float, add.f32)                                                                   \
    ATOMIC(atomicAdd##scope, double, add.f64)                                                                  \
    ATOMIC(atomicExch##scope, float, exch.f32)                                                                 \
    ATOMIC(atomicInc##scope, unsigned, inc.u32)                                                                \
    ATOMIC(atomicDec##scope, unsigned, dec.u32)                                                                \
    __device__ int atomicSub##scope(int *address, int value) { return atomicAdd(address, (int)(0u - value)); } \
    __device__ unsigned atomicSub##scope(unsigned *address, unsigned value) { return atomicAdd(address, -value); }

ATOMICS()
ATOMICS(_block)
ATOMICS(_system)
#undef ATOMICS
#undef INTEGER_ATOMICS
#undef ATOMIC

__device__ ushort atomicCAS(ushort *address, ushort expected, ushort value) __intrinsic__("atom.cas.u16");
