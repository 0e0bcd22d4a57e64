// What the transcendental functions share.
//
// Each reduces its argument to a short interval, evaluates a polynomial there and undoes the reduction. The
// polynomials are weighted least-squares fits at Chebyshev nodes, refitted as each coefficient is rounded.
//
// The functions are inlined into kernels and run many lanes at a time. So on ordinary arguments they use no
// tables and no loops, and they compute both sides of a choice and select one. Every fused operation is written
// as `fma`, and every product that must be rounded alone as `__mc_product`, so `--fmad` changes nothing that matters.

// `a x^n + b x^(n-1) + ...` by Horner's rule. Longer polynomials pass one result on as the next `a`.
#define HORNER(T)                                                                                    \
    __device__ T __mc_horner(T x, T a, T b) { return fma(a, x, b); }                                 \
    __device__ T __mc_horner(T x, T a, T b, T c) { return fma(fma(a, x, b), x, c); }                 \
    __device__ T __mc_horner(T x, T a, T b, T c, T d) { return fma(fma(fma(a, x, b), x, c), x, d); } \
    __device__ T __mc_horner(T x, T a, T b, T c, T d, T e) {                                         \
        return fma(fma(fma(fma(a, x, b), x, c), x, d), x, e);                                        \
    }                                                                                                \
    __device__ T __mc_product(T x, T y) { return x * y; }                                            \
    /* Unlike `fmin` and `fmax`, this keeps a NaN. */                                                \
    __device__ T __mc_clamp(T x, T low, T high) {                                                    \
        x = x < low ? low : x;                                                                       \
        return x > high ? high : x;                                                                  \
    }
HORNER(float)
HORNER(double)
#undef HORNER

// The nearest whole number to `x * scale`, both as a float and as an integer. Adding a large constant leaves no
// room for a fraction, so the sum's low bits are the answer.
__device__ float __mc_nearest(float x, float scale, int *integer) {
    float sum = fmaf(x, scale, 0x1.8p23f);
    *integer = (int)(__float_as_uint(sum) - 0x4b400000u);
    return sum - 0x1.8p23f;
}
__device__ double __mc_nearest(double x, double scale, int *integer) {
    double sum = fma(x, scale, 0x1.8p52);
    *integer = __double2loint(sum);
    return sum - 0x1.8p52;
}
