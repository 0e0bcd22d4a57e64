// The floating-point functions that are one instruction, or a few, and exact.

__device__ int __float_as_int(float x) __intrinsic__("mov.i32.f32");
__device__ unsigned __float_as_uint(float x) __intrinsic__("mov.i32.f32");
__device__ float __int_as_float(int bits) __intrinsic__("mov.f32.i32");
__device__ float __uint_as_float(unsigned bits) __intrinsic__("mov.f32.i32");
__device__ long long __double_as_longlong(double x) __intrinsic__("mov.i64.f64");
__device__ double __longlong_as_double(long long bits) __intrinsic__("mov.f64.i64");
__device__ int __double2hiint(double x) { return (int)(__double_as_longlong(x) >> 32); }
__device__ int __double2loint(double x) { return (int)__double_as_longlong(x); }
__device__ double __hiloint2double(int hi, int lo) { return __longlong_as_double((uint64_t)hi << 32 | (unsigned)lo); }

__device__ float copysignf(float x, float sign) {
    return __uint_as_float((__float_as_uint(x) & 0x7fffffffu) | (__float_as_uint(sign) & 0x80000000u));
}
__device__ double copysign(double x, double sign) {
    return __longlong_as_double((__double_as_longlong(x) & LLONG_MAX) | (__double_as_longlong(sign) & LLONG_MIN));
}
__device__ bool signbit(float x) { return __float_as_int(x) < 0; }
__device__ bool signbit(double x) { return __double_as_longlong(x) < 0; }

// `f` is the suffix of C's names for the type T, and `below_half` is the last T before 0.5.
#define BASIC(T, f, format, below_half)                                             \
    __device__ T fabs##f(T x) __intrinsic__(MNEMONIC(abs.format));                  \
    __device__ T sqrt##f(T x) __intrinsic__(MNEMONIC(sqrt.format));                 \
    __device__ T floor##f(T x) __intrinsic__(MNEMONIC(floor.format));               \
    __device__ T ceil##f(T x) __intrinsic__(MNEMONIC(ceil.format));                 \
    __device__ T trunc##f(T x) __intrinsic__(MNEMONIC(trunc.format));               \
    __device__ T rint##f(T x) __intrinsic__(MNEMONIC(rint.format));                 \
    __device__ T nearbyint##f(T x) __intrinsic__(MNEMONIC(rint.format));            \
    __device__ T fmin##f(T x, T y) __intrinsic__(MNEMONIC(min.format));             \
    __device__ T fmax##f(T x, T y) __intrinsic__(MNEMONIC(max.format));             \
    __device__ T fma##f(T x, T y, T z) __intrinsic__(MNEMONIC(fma.format));         \
    __device__ T abs(T x) __intrinsic__(MNEMONIC(abs.format));                      \
    __device__ T min(T x, T y) __intrinsic__(MNEMONIC(min.format));                 \
    __device__ T max(T x, T y) __intrinsic__(MNEMONIC(max.format));                 \
    __device__ bool isnan(T x) { return x != x; }                                   \
    __device__ bool isinf(T x) { return fabs##f(x) == INFINITY; }                   \
    __device__ bool isfinite(T x) { return fabs##f(x) < INFINITY; }                 \
    __device__ T fdim##f(T x, T y) { return x <= y ? 0 : x - y; }                   \
    __device__ T round##f(T x) { return trunc##f(x + copysign##f(below_half, x)); } \
    __device__ long lround##f(T x) { return (long)round##f(x); }                    \
    __device__ long long llround##f(T x) { return (long long)round##f(x); }         \
    __device__ long lrint##f(T x) { return (long)rint##f(x); }                      \
    __device__ long long llrint##f(T x) { return (long long)rint##f(x); }           \
    __device__ T nan##f(const char *payload) { return NAN; }                        \
    __device__ T modf##f(T x, T *whole) {                                           \
        *whole = trunc##f(x);                                                       \
        return copysign##f(isinf(x) ? 0 : x - trunc##f(x), x);                      \
    }
BASIC(float, f, f32, 0x1.fffffep-2f)
BASIC(double, , f64, 0x1.fffffffffffffp-2)
#undef BASIC

__device__ double min(float x, double y) { return fmin((double)x, y); }
__device__ double min(double x, float y) { return fmin(x, (double)y); }
__device__ double max(float x, double y) { return fmax((double)x, y); }
__device__ double max(double x, float y) { return fmax(x, (double)y); }

// Multiplications and additions are fused within a function, before calls are inlined. So these stay apart.
__device__ float __fadd_rn(float x, float y) { return x + y; }
__device__ float __fsub_rn(float x, float y) { return x - y; }
__device__ float __fmul_rn(float x, float y) { return x * y; }
__device__ double __dadd_rn(double x, double y) { return x + y; }
__device__ double __dsub_rn(double x, double y) { return x - y; }
__device__ double __dmul_rn(double x, double y) { return x * y; }
__device__ float __fdiv_rn(float x, float y) __intrinsic__("div.f32");
__device__ double __ddiv_rn(double x, double y) __intrinsic__("div.f64");
__device__ float __frcp_rn(float x) { return 1 / x; }
__device__ double __drcp_rn(double x) { return 1 / x; }
__device__ float __fsqrt_rn(float x) __intrinsic__("sqrt.f32");
__device__ double __dsqrt_rn(double x) __intrinsic__("sqrt.f64");
__device__ float __fmaf_rn(float x, float y, float z) __intrinsic__("fma.f32");
__device__ double __fma_rn(double x, double y, double z) __intrinsic__("fma.f64");

__device__ float rsqrtf(float x) __intrinsic__("rsqrt.approx.f32");
__device__ float __frsqrt_rn(float x) { return (float)(1 / sqrt((double)x)); }
__device__ float fdividef(float x, float y) __intrinsic__("div.f32");
__device__ float __fdividef(float x, float y) __intrinsic__("div.f32");
__device__ float __saturatef(float x) { return fminf(fmaxf(x, 0.0f), 1.0f); }

// Neighbouring floats of one sign have neighbouring bit patterns.
__device__ float nextafterf(float x, float y) {
    if (isnan(x) || isnan(y)) return x + y;
    if (x == y) return y;
    if (x == 0) return copysignf(FLT_TRUE_MIN, y);
    return __int_as_float(__float_as_int(x) + ((x < y) == (x > 0) ? 1 : -1));
}
__device__ double nextafter(double x, double y) {
    if (isnan(x) || isnan(y)) return x + y;
    if (x == y) return y;
    if (x == 0) return copysign(DBL_TRUE_MIN, y);
    return __longlong_as_double(__double_as_longlong(x) + ((x < y) == (x > 0) ? 1 : -1));
}

// 2^n, where that is a normal number.
__device__ float __mc_pow2f(int n) { return __int_as_float((n + 127) << 23); }
__device__ double __mc_pow2(int n) { return __longlong_as_double((long long)(n + 1023) << 52); }

__device__ double frexp(double x, int *exponent) {
    bool tiny = fabs(x) < DBL_MIN, ordinary = x != 0 && isfinite(x);
    long long bits = __double_as_longlong(tiny ? x * 0x1p54 : x);
    *exponent = ordinary ? (int)(bits >> 52 & 0x7ff) - (tiny ? 1076 : 1022) : 0;
    return ordinary ? __longlong_as_double((bits & ~(0x7ffLL << 52)) | 1022LL << 52) : x;
}
__device__ float frexpf(float x, int *exponent) { return (float)frexp((double)x, exponent); }

// Only the last multiplication can round.
__device__ double ldexp(double x, int n) {
    int exponent;
    double fraction = frexp(x, &exponent);
    exponent = min(max(exponent + min(max(n, -4000), 4000), -1100), 1100);
    return fraction * __mc_pow2(exponent >> 1) * __mc_pow2(exponent - (exponent >> 1));
}
__device__ float ldexpf(float x, int n) { return (float)(x * __mc_pow2(min(max(n, -400), 400))); }
__device__ double scalbn(double x, int n) { return ldexp(x, n); }
__device__ float scalbnf(float x, int n) { return ldexpf(x, n); }
__device__ double scalbln(double x, long n) { return ldexp(x, (int)min(max(n, -4000L), 4000L)); }
__device__ float scalblnf(float x, long n) { return (float)scalbln((double)x, n); }

__device__ int ilogb(double x) {
    int exponent;
    frexp(x, &exponent);
    return isinf(x) ? INT_MAX : x == 0 || isnan(x) ? INT_MIN : exponent - 1;
}
__device__ int ilogbf(float x) { return ilogb((double)x); }
__device__ double logb(double x) { return x == 0 ? -HUGE_VAL : isfinite(x) ? ilogb(x) : fabs(x); }
__device__ float logbf(float x) { return (float)logb((double)x); }
