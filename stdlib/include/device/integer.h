// Integer arithmetic and bit manipulation.

#define MIN_MAX(S, U, bits)                                          \
    __device__ S min(S a, S b) __intrinsic__(MNEMONIC(min.s##bits)); \
    __device__ S max(S a, S b) __intrinsic__(MNEMONIC(max.s##bits)); \
    __device__ U min(U a, U b) __intrinsic__(MNEMONIC(min.u##bits)); \
    __device__ U max(U a, U b) __intrinsic__(MNEMONIC(max.u##bits)); \
    __device__ U min(S a, U b) __intrinsic__(MNEMONIC(min.u##bits)); \
    __device__ U max(S a, U b) __intrinsic__(MNEMONIC(max.u##bits)); \
    __device__ U min(U a, S b) __intrinsic__(MNEMONIC(min.u##bits)); \
    __device__ U max(U a, S b) __intrinsic__(MNEMONIC(max.u##bits)); \
    __device__ S abs(S a) __intrinsic__(MNEMONIC(abs.s##bits));
MIN_MAX(int, unsigned, 32)
MIN_MAX(long, unsigned long, 64)
MIN_MAX(long long, unsigned long long, 64)
#undef MIN_MAX

__device__ unsigned umin(unsigned a, unsigned b) __intrinsic__("min.u32");
__device__ unsigned umax(unsigned a, unsigned b) __intrinsic__("max.u32");
__device__ long long llmin(long long a, long long b) __intrinsic__("min.s64");
__device__ long long llmax(long long a, long long b) __intrinsic__("max.s64");
__device__ unsigned long long ullmin(unsigned long long a, unsigned long long b) __intrinsic__("min.u64");
__device__ unsigned long long ullmax(unsigned long long a, unsigned long long b) __intrinsic__("max.u64");
__device__ long labs(long a) __intrinsic__("abs.s64");
__device__ long long llabs(long long a) __intrinsic__("abs.s64");

__device__ int __popc(unsigned x) __intrinsic__("popc.u32");
__device__ int __clz(int x) __intrinsic__("clz.u32");
__device__ unsigned __brev(unsigned x) __intrinsic__("brev.u32");
__device__ long long __mc_popc64(unsigned long long x) __intrinsic__("popc.u64");
__device__ long long __mc_clz64(long long x) __intrinsic__("clz.u64");
__device__ int __popcll(unsigned long long x) { return (int)__mc_popc64(x); }
__device__ int __clzll(long long x) { return (int)__mc_clz64(x); }
__device__ unsigned long long __brevll(unsigned long long x) __intrinsic__("brev.u64");

// The place of the lowest set bit, counting from 1. `x & -x` is that bit alone.
__device__ int __ffs(int x) { return 32 - __clz(x & -(unsigned)x); }
__device__ int __ffsll(long long x) { return 64 - __clzll(x & -(unsigned long long)x); }

// The place of the `offset`th set bit, going up or down from `base`.
__device__ unsigned __fns(unsigned mask, unsigned base, int offset) {
    if (offset == 0) return (mask >> base & 1) ? base : ~0u;
    int step = offset > 0 ? 1 : -1;
    for (unsigned place = base; place < 32; place += step) {
        if (mask >> place & 1) offset -= step;
        if (offset == 0) return place;
    }
    return ~0u;
}

// Each hex digit of `selector` picks one of the eight bytes of `y:x`.
__device__ unsigned __mc_pick_byte(unsigned x, unsigned y, unsigned digit) {
    return ((digit & 4) ? y : x) >> (digit & 3) * 8 & 0xff;
}
__device__ unsigned __byte_perm(unsigned x, unsigned y, unsigned selector) {
    return __mc_pick_byte(x, y, selector) | __mc_pick_byte(x, y, selector >> 4) << 8 |
           __mc_pick_byte(x, y, selector >> 8) << 16 | __mc_pick_byte(x, y, selector >> 12) << 24;
}

// One half of `hi:lo` after a shift. The `c` forms clamp the count to 32, and the others wrap it.
__device__ unsigned __funnelshift_lc(unsigned lo, unsigned hi, unsigned shift) {
    return shift >= 32 ? lo : hi << shift | lo >> 1 >> (31 - shift);
}
__device__ unsigned __funnelshift_rc(unsigned lo, unsigned hi, unsigned shift) {
    return shift >= 32 ? hi : lo >> shift | hi << 1 << (31 - shift);
}
__device__ unsigned __funnelshift_l(unsigned lo, unsigned hi, unsigned shift) {
    return __funnelshift_lc(lo, hi, shift & 31);
}
__device__ unsigned __funnelshift_r(unsigned lo, unsigned hi, unsigned shift) {
    return __funnelshift_rc(lo, hi, shift & 31);
}

__device__ int __mulhi(int a, int b) __intrinsic__("mul.hi.s32");
__device__ unsigned __umulhi(unsigned a, unsigned b) __intrinsic__("mul.hi.u32");
__device__ long long __mul64hi(long long a, long long b) __intrinsic__("mul.hi.s64");
__device__ unsigned long long __umul64hi(unsigned long long a, unsigned long long b) __intrinsic__("mul.hi.u64");
__device__ unsigned __mc_extend24(unsigned a) { return (int)(a << 8) >> 8; }
__device__ int __mul24(int a, int b) { return __mc_extend24(a) * __mc_extend24(b); }
__device__ unsigned __umul24(unsigned a, unsigned b) { return (a & 0xffffff) * (b & 0xffffff); }

// Averages that cannot overflow, rounded down and up.
__device__ int __hadd(int a, int b) { return (a & b) + ((a ^ b) >> 1); }
__device__ int __rhadd(int a, int b) { return (a | b) - ((a ^ b) >> 1); }
__device__ unsigned __uhadd(unsigned a, unsigned b) { return (a & b) + ((a ^ b) >> 1); }
__device__ unsigned __urhadd(unsigned a, unsigned b) { return (a | b) - ((a ^ b) >> 1); }

// `|a - b| + sum`
__device__ unsigned __sad(int a, int b, unsigned sum) { return sum + max(a, b) - min(a, b); }
__device__ unsigned __usad(unsigned a, unsigned b, unsigned sum) { return sum + max(a, b) - min(a, b); }

// Dot products of packed bytes, or of two shorts with two bytes, added to `sum`.
#define DOT_PRODUCTS(T, Byte, Short, Byte4)                                          \
    __device__ T __dp4a(T a, T b, T sum) {                                           \
        return (unsigned)sum + (Byte)a * (Byte)b + (Byte)(a >> 8) * (Byte)(b >> 8) + \
               (Byte)(a >> 16) * (Byte)(b >> 16) + (a >> 24) * (b >> 24);            \
    }                                                                                \
    __device__ T __dp4a(Byte4 a, Byte4 b, T sum) {                                   \
        return (unsigned)sum + a.x * b.x + a.y * b.y + a.z * b.z + a.w * b.w;        \
    }                                                                                \
    __device__ T __dp2a_lo(T a, T b, T sum) {                                        \
        return (unsigned)sum + (Short)a * (Byte)b + (a >> 16) * (Byte)(b >> 8);      \
    }                                                                                \
    __device__ T __dp2a_hi(T a, T b, T sum) { return __dp2a_lo(a, b >> 16, sum); }
DOT_PRODUCTS(int, signed char, short, char4)
DOT_PRODUCTS(unsigned, unsigned char, unsigned short, uchar4)
#undef DOT_PRODUCTS
