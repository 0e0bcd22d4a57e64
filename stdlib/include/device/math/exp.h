// Exponentials and hyperbolic functions: e^x = 2^k e^r, where k is the whole number nearest to x / ln 2.

// (e^r - 1 - r) / r^2, for |r| <= ln(2) / 2.
__device__ float __mc_exp_curve(float r) {
    return __mc_horner(r, 0.0013793387f, 0.008366722f, 0.041668553f, 0.16666542f, 0.49999994f);
}
__device__ double __mc_exp_curve(double r) {
    double p = __mc_horner(r, 2.5005886852442122e-08, 2.762642146608881e-07);
    p = __mc_horner(r, p, 2.7557548266173326e-06, 2.4801504292344376e-05);
    p = __mc_horner(r, p, 0.0001984126957698942, 0.001388888893243425, 0.008333333333445653);
    return __mc_horner(r, p, 0.04166666666657364, 0.16666666666666521, 0.5000000000000006);
}

// (1 + fraction) 2^k. The power is applied in halves, so that the result may overflow or be subnormal.
__device__ float __mc_scale(float fraction, int k) {
    float half = __mc_pow2f(k >> 1);
    return fmaf(fraction, half, half) * __mc_pow2f(k - (k >> 1));
}
__device__ double __mc_scale(double fraction, int k) {
    double half = __mc_pow2(k >> 1);
    return fma(fraction, half, half) * __mc_pow2(k - (k >> 1));
}

// Beyond this, e^x is zero or infinite.
#define EXP_LIMIT PICK(105, 750)

// e^x 2^shift, for |x| <= EXP_LIMIT.
template <typename T> __device__ T __mc_exp_shifted(T x, int shift) {
    int k;
    T n = __mc_nearest(x, (T)M_LOG2E, &k);
    T r = fma(n, -LN2_LOW, fma(n, -LN2_HIGH, x));
    return __mc_scale(fma(r * r, __mc_exp_curve(r), r), k + shift);
}

template <typename T> __device__ T __mc_exp(T x) { return __mc_exp_shifted(__mc_clamp(x, -EXP_LIMIT, EXP_LIMIT), 0); }
UNARY(exp)

// e^(x + rest), where `rest` holds the digits that `x` has no room for.
template <typename T> __device__ T __mc_exp_wide(T x, T rest) {
    rest = fabs(x) < EXP_LIMIT ? rest : 0;
    x = __mc_clamp(x, -EXP_LIMIT, EXP_LIMIT);
    int k;
    T n = __mc_nearest(x, (T)M_LOG2E, &k);
    T high = fma(n, -LN2_HIGH, x), low = fma(n, -LN2_LOW, rest), r = high + low;
    return __mc_scale(high + fma(r * r, __mc_exp_curve(r), low), k);
}

template <typename T> __device__ T __mc_exp2(T x) {
    x = __mc_clamp(x, PICK(-152, -1080), PICK(152, 1080));
    int k;
    T r = (x - __mc_nearest(x, (T)1, &k)) * (T)M_LN2;
    return __mc_scale(fma(r * r, __mc_exp_curve(r), r), k);
}
UNARY(exp2)

template <typename T> __device__ T __mc_exp10(T x) {
    T high = __mc_product(x, (T)M_LN10);
    return __mc_exp_wide(high, fma(x, PICK(-3.1975436e-08f, -2.1707562233822494e-16), fma(x, (T)M_LN10, -high)));
}
UNARY(exp10)

// 2^k (1 + r + curve) - 1, with the large terms cancelled first. A large 2^k is halved until the end.
template <typename T> __device__ T __mc_expm1(T x) {
    T clamped = __mc_clamp(x, (T)-50, PICK(89, 710));
    int k;
    T n = __mc_nearest(clamped, (T)M_LOG2E, &k);
    T high = fma(n, -LN2_HIGH, clamped), low = __mc_product(n, -LN2_LOW), r = high + low;
    T one = k > 0 ? (T)0.5 : (T)1, power = __mc_scale((T)0, k > 0 ? k - 1 : k);
    T result = fma(power, fma(r * r, __mc_exp_curve(r), low), fma(power, high, power - one));
    result = k > 0 ? result + result : result;
    return x == 0 ? x : result;
}
UNARY(expm1)

// (sinh(x) - x) / x^3 at z = x^2, for |x| <= 1.
__device__ float __mc_sinh_curve(float z) {
    return __mc_horner(z, 2.789984e-06f, 0.00019841666f, 0.008333315f, 0.16666667f);
}
__device__ double __mc_sinh_curve(double z) {
    double p = __mc_horner(z, 7.765916630596675e-13, 1.6056999965204122e-10);
    p = __mc_horner(z, p, 2.5052126861989364e-08, 2.7557319130352524e-06);
    return __mc_horner(z, p, 0.00019841269841531245, 0.00833333333333297, 0.16666666666666669);
}

// (e^|x| + sign e^-|x|) / 2. A quarter of e^|x| overflows only after the result does.
template <typename T> __device__ T __mc_hyperbolic(T x, T sign) {
    T quarter = __mc_exp_shifted(__mc_clamp(fabs(x), (T)0, EXP_LIMIT), -2);
    return fma((T)2, quarter, sign * (T)0.125 / quarter);
}

template <typename T> __device__ T __mc_cosh(T x) { return __mc_hyperbolic(x, (T)1); }
UNARY(cosh)

template <typename T> __device__ T __mc_sinh(T x) {
    T a = fabs(x), z = a * a;
    T near = fma(a * z, __mc_sinh_curve(z), a), far = __mc_hyperbolic(x, (T)-1);
    return copysign(a < 1 ? near : far, x);
}
UNARY(sinh)

// (tanh(x) - x) / x^3 at z = x^2, for |x| up to 0.6 (float) or 0.8 (double).
__device__ float __mc_tanh_curve(float z) {
    return __mc_horner(z, -0.0058804704f, 0.02078251f, -0.053779505f, 0.13331868f, -0.33333296f);
}
__device__ double __mc_tanh_curve(double z) {
    double p = __mc_horner(z, 4.431411838175833e-07, -3.2154486693553824e-06);
    p = __mc_horner(z, p, 1.250459465678159e-05, -3.670293790862938e-05, 9.550806990741404e-05);
    p = __mc_horner(z, p, -0.0002385678451396721, 0.0005898641471054136, -0.0014558000543404403);
    p = __mc_horner(z, p, 0.0035921229226055823, -0.008863235008097213, 0.021869488501606704);
    return __mc_horner(z, p, -0.05396825396689666, 0.13333333333330644, -0.33333333333333315);
}

template <typename T> __device__ T __mc_tanh(T x) {
    T a = fabs(x), z = a * a;
    T near = fma(a * z, __mc_tanh_curve(z), a);
    T far = 1 - 2 / (__mc_exp_shifted(a > 20 ? (T)40 : a + a, 0) + 1);
    return copysign(a < PICK(0.6, 0.8) ? near : far, x);
}
UNARY(tanh)
#undef EXP_LIMIT

__device__ float __expf(float x) { return expf(x); }
__device__ float __exp10f(float x) { return exp10f(x); }
__device__ float __tanhf(float x) { return tanhf(x); }
