// The SIMD intrinsics, which treat a word as two shorts or four bytes.

enum __mc_packed_op {
    __mc_vadd, __mc_vsub, __mc_vadds, __mc_vsubs, __mc_vabsdiff, __mc_vavg, __mc_vhadd, __mc_vmin, __mc_vmax,
    __mc_veq, __mc_vne, __mc_vlt, __mc_vle, __mc_vgt, __mc_vge
};

__device__ int __mc_packed_part(__mc_packed_op op, int a, int b, int low, int high) {
    switch (op) {
    case __mc_vadd: return a + b;
    case __mc_vsub: return a - b;
    case __mc_vadds: return min(max(a + b, low), high);
    case __mc_vsubs: return min(max(a - b, low), high);
    case __mc_vabsdiff: return abs(a - b);
    case __mc_vavg: return (a + b + (a + b >= 0)) >> 1;
    case __mc_vhadd: return (a + b) >> 1;
    case __mc_vmin: return min(a, b);
    case __mc_vmax: return max(a, b);
    case __mc_veq: return a == b;
    case __mc_vne: return a != b;
    case __mc_vlt: return a < b;
    case __mc_vle: return a <= b;
    case __mc_vgt: return a > b;
    default: return a >= b;
    }
}

template <class Part> __device__ unsigned __mc_packed(__mc_packed_op op, unsigned x, unsigned y) {
    const int bits = 8 * sizeof(Part), mask = (1 << bits) - 1, low = (Part)-1 < 0 ? ~(mask / 2) : 0;
    unsigned result = 0;
    for (int i = 0; i < 32; i += bits)
        result |= (__mc_packed_part(op, (Part)(x >> i), (Part)(y >> i), low, low + mask) & mask) << i;
    return result;
}

__device__ unsigned __mc_sum2(unsigned x) { return (x & 0xffff) + (x >> 16); }
__device__ unsigned __mc_sum4(unsigned x) { return __mc_sum2((x & 0xff00ff) + (x >> 8 & 0xff00ff)); }

#define PACKED(name, value) __device__ uint __v##name(uint x, uint y) { return value; }
#define OF(op, Part) __mc_packed<Part>(__mc_v##op, x, y)
// `set` gives 1 for true, and `cmp` all ones.
#define COMPARISON(name, op, Part, ones) PACKED(set##name, OF(op, Part)) PACKED(cmp##name, OF(op, Part) * ones)
#define SIGNED_OR_NOT(sign, n, Part, ones)                                                      \
    PACKED(add##sign##s##n, OF(adds, Part)) PACKED(sub##sign##s##n, OF(subs, Part))             \
    PACKED(min##sign##n, OF(min, Part)) PACKED(max##sign##n, OF(max, Part))                     \
    PACKED(avg##sign##n, OF(avg, Part)) PACKED(absdiff##sign##n, OF(absdiff, Part))             \
    PACKED(sad##sign##n, __mc_sum##n(OF(absdiff, Part)))                                        \
    COMPARISON(lt##sign##n, lt, Part, ones) COMPARISON(le##sign##n, le, Part, ones)             \
    COMPARISON(gt##sign##n, gt, Part, ones) COMPARISON(ge##sign##n, ge, Part, ones)
#define PARTS(n, Signed, Unsigned, ones)                                                        \
    SIGNED_OR_NOT(s, n, Signed, ones) SIGNED_OR_NOT(u, n, Unsigned, ones)                       \
    PACKED(add##n, OF(add, Unsigned)) PACKED(sub##n, OF(sub, Unsigned))                         \
    PACKED(haddu##n, OF(hadd, Unsigned))                                                        \
    COMPARISON(eq##n, eq, Unsigned, ones) COMPARISON(ne##n, ne, Unsigned, ones)                 \
    __device__ uint __vneg##n(uint x) { return __vsub##n(0, x); }                               \
    __device__ uint __vnegss##n(uint x) { return __vsubss##n(0, x); }                           \
    __device__ uint __vabs##n(uint x) { return __vabsdiffs##n(0, x); }                          \
    __device__ uint __vabsss##n(uint x) { return __vmaxs##n(x, __vnegss##n(x)); }
PARTS(2, short, ushort, 0xffff)
PARTS(4, int8_t, uint8_t, 0xff)
#undef PARTS
#undef SIGNED_OR_NOT
#undef COMPARISON
#undef OF
#undef PACKED
