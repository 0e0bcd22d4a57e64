// <limits>

namespace std {
template <class T> struct numeric_limits {
    static constexpr bool is_integer = true, is_signed = T(-1) < T(0), has_infinity = false;
    static constexpr bool is_specialized = true, is_exact = true, has_quiet_NaN = false, is_iec559 = false;
    static constexpr int radix = 2;
    static constexpr int digits = T(2) == T(1) ? 1 : sizeof(T) * 8 - is_signed;
    static constexpr int digits10 = digits * 643 / 2136;
    __device__ static constexpr T max() { return T(~0ull >> (64 - digits)); }
    __device__ static constexpr T min() { return is_signed ? T(-max() - 1) : T(0); }
    __device__ static constexpr T lowest() { return min(); }
    __device__ static constexpr T epsilon() { return 0; }
    __device__ static constexpr T infinity() { return 0; }
    __device__ static constexpr T quiet_NaN() { return 0; }
};
template <class T> struct numeric_limits<const T> : numeric_limits<T> {};

#define FLOAT_LIMITS(T, P)                                                               \
    template <> struct numeric_limits<T> {                                               \
        static constexpr bool is_integer = false, is_signed = true, has_infinity = true; \
        static constexpr bool is_specialized = true, is_exact = false;                   \
        static constexpr bool has_quiet_NaN = true, is_iec559 = true;                    \
        static constexpr int radix = 2, digits = P##_MANT_DIG, digits10 = P##_DIG;       \
        static constexpr int min_exponent = P##_MIN_EXP, max_exponent = P##_MAX_EXP;     \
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
