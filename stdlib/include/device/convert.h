// Conversions and arithmetic with a chosen rounding: to nearest (`_rn`), towards zero (`_rz`), up (`_ru`) or
// down (`_rd`).
//
// The instructions round to nearest. The other modes work out which side of that result the exact one lies on,
// and step to the neighbour if that is where they are headed.

#define TO_INTEGER(name, T, From, f)                         \
    __device__ T name##_rn(From x) { return (T)rint##f(x); } \
    __device__ T name##_rz(From x) { return (T)x; }          \
    __device__ T name##_ru(From x) { return (T)ceil##f(x); } \
    __device__ T name##_rd(From x) { return (T)floor##f(x); }
TO_INTEGER(__float2int, int, float, f)
TO_INTEGER(__float2uint, unsigned, float, f)
TO_INTEGER(__float2ll, long long, float, f)
TO_INTEGER(__float2ull, unsigned long long, float, f)
TO_INTEGER(__double2int, int, double, )
TO_INTEGER(__double2uint, unsigned, double, )
TO_INTEGER(__double2ll, long long, double, )
TO_INTEGER(__double2ull, unsigned long long, double, )
#undef TO_INTEGER

__device__ float __double2float_rn(double x) { return (float)x; }
__device__ float __int2float_rn(int x) { return (float)x; }
__device__ float __uint2float_rn(unsigned x) { return (float)x; }
__device__ float __ll2float_rn(long long x) { return (float)x; }
__device__ float __ull2float_rn(unsigned long long x) { return (float)x; }
__device__ double __int2double_rn(int x) { return (double)x; }
__device__ double __uint2double_rn(unsigned x) { return (double)x; }
__device__ double __ll2double_rn(long long x) { return (double)x; }
__device__ double __ull2double_rn(unsigned long long x) { return (double)x; }

// Below, `toward` is zero or an infinity, and `error` has the sign of the exact result minus the nearest.
__device__ double __mc_directed(double nearest, double error, float toward) {
    bool step = (error > 0 && toward > nearest) || (error < 0 && toward < nearest);
    return step ? nextafter(nearest, (double)toward) : nearest;
}

__device__ float __mc_narrow(double x, float toward) {
    float nearest = (float)x;
    bool step = (x > nearest && toward > nearest) || (x < nearest && toward < nearest);
    return step ? nextafterf(nearest, toward) : nearest;
}

// What `sum = x + y` lost to rounding, exactly.
__device__ double __mc_sum_error(double x, double y, double sum) {
    double y_part = sum - x;
    return (x - (sum - y_part)) + (y - y_part);
}

__device__ double __mc_add(double x, double y, float toward) {
    // Opposite numbers cancel to -0 when rounding down.
    double sum = toward < 0 ? -(-x - y) : x + y;
    bool overflow = isinf(sum) && isfinite(x) && isfinite(y);
    return __mc_directed(sum, overflow ? -sum : __mc_sum_error(x, y, sum), toward);
}

// These three take out the exponents first, so that the error cannot underflow.
__device__ double __mc_multiply(double x, double y, float toward) {
    int m, n;
    double a = frexp(x, &m), b = frexp(y, &n);
    return __mc_directed(x * y, fma(a, b, -ldexp(x * y, -m - n)), toward);
}
__device__ double __mc_divide(double x, double y, float toward) {
    int m, n;
    double a = frexp(x, &m), b = frexp(y, &n);
    return __mc_directed(x / y, fma(-ldexp(x / y, n - m), b, a) * b, toward);
}
__device__ double __mc_root(double x, float toward) {
    double scaled = x < 1 ? x * 0x1p200 : x;
    return __mc_directed(sqrt(x), fma(-sqrt(scaled), sqrt(scaled), scaled), toward);
}

// Each half of a 64-bit integer is exact as a double.
template <typename T> __device__ double __mc_widen(T x, float toward) {
    return x == 0 ? 0 : __mc_add((double)(x >> 32) * 0x1p32, (double)(unsigned)x, toward);
}

// Rounding twice in one direction is the same as rounding once, so floats can go by way of doubles.
#define DIRECTED(mode, toward)                                                                                       \
    __device__ double __dadd##mode(double x, double y) { return __mc_add(x, y, toward); }                            \
    __device__ double __dsub##mode(double x, double y) { return __mc_add(x, -y, toward); }                           \
    __device__ double __dmul##mode(double x, double y) { return __mc_multiply(x, y, toward); }                       \
    __device__ double __ddiv##mode(double x, double y) { return __mc_divide(x, y, toward); }                         \
    __device__ double __drcp##mode(double x) { return __mc_divide(1, x, toward); }                                   \
    __device__ double __dsqrt##mode(double x) { return __mc_root(x, toward); }                                       \
    __device__ double __ll2double##mode(long long x) { return __mc_widen(x, toward); }                               \
    __device__ double __ull2double##mode(unsigned long long x) { return __mc_widen(x, toward); }                     \
    __device__ float __double2float##mode(double x) { return __mc_narrow(x, toward); }                               \
    __device__ float __int2float##mode(int x) { return __double2float##mode(x); }                                    \
    __device__ float __uint2float##mode(unsigned x) { return __double2float##mode(x); }                              \
    __device__ float __ll2float##mode(long long x) { return __double2float##mode(__ll2double##mode(x)); }            \
    __device__ float __ull2float##mode(unsigned long long x) { return __double2float##mode(__ull2double##mode(x)); } \
    __device__ float __fadd##mode(float x, float y) { return __double2float##mode(__dadd##mode(x, y)); }             \
    __device__ float __fsub##mode(float x, float y) { return __fadd##mode(x, -y); }                                  \
    __device__ float __fmul##mode(float x, float y) { return __double2float##mode((double)x * y); }                  \
    __device__ float __fdiv##mode(float x, float y) { return __double2float##mode((double)x / y); }                  \
    __device__ float __frcp##mode(float x) { return __fdiv##mode(1, x); }                                            \
    __device__ float __fsqrt##mode(float x) { return __double2float##mode(sqrt((double)x)); }                        \
    __device__ float __fmaf##mode(float x, float y, float z) {                                                       \
        return __double2float##mode(__dadd##mode((double)x * y, z));                                                 \
    }
DIRECTED(_rz, 0)
DIRECTED(_ru, INFINITY)
DIRECTED(_rd, -INFINITY)
#undef DIRECTED
