// C++'s spellings of the maths functions.
//
// C has `sinf(float)` and `sin(double)`. C++ adds `sin(float)`, takes any other arithmetic argument as a double,
// and has all of them in `std` too. These macros last until the end of `all.h`.

#define IN_STD(name) namespace std { using ::name; using ::name##f; }

// For a function that has its C forms.
#define UNARY_OVERLOADS(name)                                                     \
    __device__ float name(float x) { return name##f(x); }                         \
    template <typename T> __device__ double name(T x) { return name((double)x); } \
    IN_STD(name)
#define BINARY_OVERLOADS(name)                                                                                \
    __device__ float name(float x, float y) { return name##f(x, y); }                                         \
    template <typename T, typename U> __device__ double name(T x, U y) { return name((double)x, (double)y); } \
    IN_STD(name)

// For a function that is written once for both types, as the template `__mc_name`.
#define UNARY(name)                                              \
    __device__ float name##f(float x) { return __mc_##name(x); } \
    __device__ double name(double x) { return __mc_##name(x); }  \
    UNARY_OVERLOADS(name)
#define BINARY(name)                                                         \
    __device__ float name##f(float x, float y) { return __mc_##name(x, y); } \
    __device__ double name(double x, double y) { return __mc_##name(x, y); } \
    BINARY_OVERLOADS(name)

// For a function that is too rare to need its own float code.
#define THROUGH_DOUBLE(name)                                             \
    __device__ float name##f(float x) { return (float)name((double)x); } \
    UNARY_OVERLOADS(name)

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
