// C++'s spellings of the maths functions.
//
// C has `sinf(float)` and `sin(double)`. C++ adds `sin(float)`, takes any other arithmetic argument as a double,
// and has all of them in `std` too. `../macros.h` spells them out.

UNARY_OVERLOADS(fabs)
UNARY_OVERLOADS(sqrt)
UNARY_OVERLOADS(floor)
UNARY_OVERLOADS(ceil)
UNARY_OVERLOADS(trunc)
UNARY_OVERLOADS(rint)
UNARY_OVERLOADS(nearbyint)
UNARY_OVERLOADS(round)
UNARY_OVERLOADS(logb)
BINARY_OVERLOADS(fmin)
BINARY_OVERLOADS(fmax)
BINARY_OVERLOADS(fdim)
BINARY_OVERLOADS(copysign)
BINARY_OVERLOADS(nextafter)

__device__ float fma(float x, float y, float z) __intrinsic__("fma.f32");
template <typename T, typename U, typename V> __device__ double fma(T x, U y, V z) {
    return fma((double)x, (double)y, (double)z);
}
__device__ float frexp(float x, int *exponent) { return frexpf(x, exponent); }
__device__ float modf(float x, float *whole) { return modff(x, whole); }
__device__ float ldexp(float x, int n) { return ldexpf(x, n); }
__device__ float scalbn(float x, int n) { return ldexpf(x, n); }
__device__ float scalbln(float x, long n) { return scalblnf(x, n); }
template <typename T> __device__ double ldexp(T x, int n) { return ldexp((double)x, n); }
template <typename T> __device__ double scalbn(T x, int n) { return ldexp((double)x, n); }
template <typename T> __device__ bool isnan(T x) { return isnan((double)x); }
template <typename T> __device__ bool isinf(T x) { return isinf((double)x); }
template <typename T> __device__ bool isfinite(T x) { return isfinite((double)x); }
template <typename T> __device__ bool signbit(T x) { return signbit((double)x); }
