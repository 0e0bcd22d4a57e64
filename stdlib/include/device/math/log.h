// Logarithms and inverse hyperbolic functions: ln x = e ln 2 + ln(1 + f), where x = 2^e (1 + f).

// Gives e, chosen so that 1 + f lies between sqrt(1/2) and sqrt(2). `x` is positive and finite.
__device__ float __mc_log_split(float x, float *f) {
    bool tiny = x < FLT_MIN;
    float scaled = x * 0x1p23f;
    unsigned bits = __float_as_uint(tiny ? scaled : x);
    int e = (int)(bits - 0x3f3504f3u) >> 23;
    *f = __uint_as_float(bits - ((unsigned)e << 23)) - 1;
    return (float)(tiny ? e - 23 : e);
}
__device__ double __mc_log_split(double x, double *f) {
    bool tiny = x < DBL_MIN;
    double scaled = x * 0x1p52;
    uint64_t bits = __double_as_longlong(tiny ? scaled : x);
    int e = (int)((bits - 0x3fe6a09e667f3bcdu) >> 32) >> 20;
    *f = __longlong_as_double(bits - ((uint64_t)e << 52)) - 1;
    return (double)(tiny ? e - 52 : e);
}

// With s = f / (2 + f), ln(1 + f) = 2 s + 2/3 s^3 + s^5 curve(s^2).
__device__ double __mc_log_curve(double z) {
    double p = __mc_horner(z, 0.13202150523111494, 0.132561560535871, 0.15386787573987357, 0.18181783660315645);
    return __mc_horner(z, p, 0.22222222528754548, 0.28571428570044294, 0.4000000000000239);
}

// (ln(1 + f) - f) / f
__device__ float __mc_log_excess(float f) {
    float p = __mc_horner(f, -0.07626916f, 0.12910563f, -0.13244198f, 0.14180921f, -0.16608776f);
    return f * __mc_horner(f, p, 0.2000201f, -0.250016f, 0.33333325f, -0.49999988f);
}
__device__ double __mc_log_excess(double f) {
    double s = f / (2 + f), z = s * s;
    return fma(z * (1 - s), fma(z, __mc_log_curve(z), 2.0 / 3) / 2, -s);
}

// `result` if `x` is positive and finite, and otherwise what any logarithm of `x` is.
template <typename T> __device__ T __mc_log_checked(T x, T result) {
    T special = x == 0 ? (T)-INFINITY : (T)NAN;
    result = x > 0 ? result : special;
    return x == INFINITY ? x : result;
}

// ln(x) + small
template <typename T> __device__ T __mc_log_plus(T x, T small) {
    T f, e = __mc_log_split(x, &f);
    return __mc_log_checked(x, fma(e, LN2_HIGH, f + fma(f, __mc_log_excess(f), fma(e, LN2_LOW, small))));
}

template <typename T> __device__ T __mc_log(T x) { return __mc_log_plus(x, (T)0); }
UNARY(log)

// What `1 + x` loses to rounding comes back as a first-order term.
template <typename T> __device__ T __mc_log1p(T x) {
    T sum = 1 + x, result = __mc_log_plus(sum, (x - (sum - 1)) / sum);
    return x == 0 ? x : result;
}
UNARY(log1p)

// ln(1 + f) (scale + rest) + small
template <typename T> __device__ T __mc_log_scaled(T f, T scale, T rest, T small) {
    return fma(f, scale, fma(f, fma(__mc_log_excess(f), scale, rest), small));
}

template <typename T> __device__ T __mc_log2(T x) {
    T f, e = __mc_log_split(x, &f);
    return __mc_log_checked(x, e + __mc_log_scaled(f, (T)M_LOG2E, PICK(1.925963e-08f, 2.0355273740931033e-17), (T)0));
}
UNARY(log2)

template <typename T> __device__ T __mc_log10(T x) {
    T f, e = __mc_log_split(x, &f);
    T small = e * PICK(-1.4320989e-08f, -2.8037281277851704e-18);
    T fraction = __mc_log_scaled(f, (T)M_LOG10E, PICK(-1.010305e-08f, 1.098319650216765e-17), small);
    return __mc_log_checked(x, fma(e, (T)0.30102999566398119521, fraction));
}
UNARY(log10)

// From here on x^2 + 1 is x^2, so asinh and acosh are ln(2 x).
#define LARGE PICK(0x1p13, 0x1p28)

template <typename T> __device__ T __mc_asinh(T x) {
    T a = fabs(x), grown = a + a * a / (1 + sqrt(fma(a, a, (T)1)));
    return copysign(log1p(a > LARGE ? a - 1 : grown) + (a > LARGE ? (T)M_LN2 : 0), x);
}
UNARY(asinh)

template <typename T> __device__ T __mc_acosh(T x) {
    T t = x - 1, grown = t + sqrt(fma(t, t, t + t));
    T result = log1p(x > LARGE ? t : grown) + (x > LARGE ? (T)M_LN2 : 0);
    return x < 1 ? (T)NAN : result;
}
UNARY(acosh)
#undef LARGE

template <typename T> __device__ T __mc_atanh(T x) {
    T a = fabs(x), ratio = (a + a) / (1 - a);
    return copysign(log1p(a < (T)0.5 ? fma(a, ratio, a + a) : ratio) * (T)0.5, x);
}
UNARY(atanh)

__device__ float __logf(float x) { return logf(x); }
__device__ float __log2f(float x) { return log2f(x); }
__device__ float __log10f(float x) { return log10f(x); }
