// The names that C++ also has in `std`, beside those that `math/overloads.h` puts there.

namespace std {
using ::size_t; using ::ptrdiff_t; using ::intptr_t; using ::uintptr_t; using ::intmax_t; using ::uintmax_t;
using ::clock_t; using ::int8_t; using ::uint8_t; using ::int16_t; using ::uint16_t; using ::int32_t;
using ::uint32_t; using ::int64_t; using ::uint64_t; using ::printf; using ::memcpy; using ::memset;
using ::clock; using ::min; using ::max; using ::abs; using ::labs; using ::llabs; using ::isnan;
using ::isinf; using ::isfinite; using ::signbit; using ::fma; using ::fmaf; using ::frexp; using ::frexpf;
using ::modf; using ::modff; using ::ldexp; using ::ldexpf; using ::scalbn; using ::scalbnf; using ::scalbln;
using ::scalblnf; using ::ilogb; using ::ilogbf; using ::lround; using ::lroundf; using ::llround;
using ::llroundf; using ::lrint; using ::lrintf; using ::llrint; using ::llrintf; using ::remquo;
using ::remquof; using ::nan; using ::nanf;

template <class T> struct numeric_limits {
    static constexpr bool is_integer = true, is_signed = T(-1) < T(0), has_infinity = false;
    static constexpr int digits = T(2) == T(1) ? 1 : sizeof(T) * 8 - is_signed;
    __device__ static constexpr T max() { return T(~0ull >> (64 - digits)); }
    __device__ static constexpr T min() { return is_signed ? T(-max() - 1) : T(0); }
    __device__ static constexpr T lowest() { return min(); }
    __device__ static constexpr T epsilon() { return 0; }
    __device__ static constexpr T infinity() { return 0; }
};

#define FLOAT_LIMITS(T, P)                                                               \
    template <> struct numeric_limits<T> {                                               \
        static constexpr bool is_integer = false, is_signed = true, has_infinity = true; \
        static constexpr int digits = P##_MANT_DIG;                                      \
        __device__ static constexpr T max() { return P##_MAX; }                          \
        __device__ static constexpr T min() { return P##_MIN; }                          \
        __device__ static constexpr T lowest() { return -P##_MAX; }                      \
        __device__ static constexpr T denorm_min() { return P##_TRUE_MIN; }              \
        __device__ static constexpr T epsilon() { return P##_EPSILON; }                  \
        __device__ static constexpr T infinity() { return INFINITY; }                    \
        __device__ static constexpr T quiet_NaN() { return NAN; }                        \
    };
FLOAT_LIMITS(float, FLT)
FLOAT_LIMITS(double, DBL)
#undef FLOAT_LIMITS
}
