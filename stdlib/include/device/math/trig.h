// Trigonometry: x = q pi/2 + r with |r| <= pi/4, and the quadrant q says which of +-sin r and +-cos r is meant.

// Adds an exact number of quarter turns to `quadrant + fraction`, dropping whole turns.
__device__ double __mc_add_quarters(double fraction, double quarters, int *quadrant) {
    double sum = fraction + fma(-4.0, rint(quarters * 0.25), quarters);
    *quadrant += (int)rint(sum);
    return sum - rint(sum);
}

// A large angle needs hundreds of bits of 2/pi. A float times 28 of them is exact as a double.
__device__ float __mc_reduce_large(float x, int *quadrant) {
    double fraction = 0;
    *quadrant = 0;
    fraction = __mc_add_quarters(fraction, x * 0x1.45f306cp-1, quadrant);
    fraction = __mc_add_quarters(fraction, x * 0x1.c9c882ap-29, quadrant);
    fraction = __mc_add_quarters(fraction, x * 0x1.4fe13a8p-59, quadrant);
    fraction = __mc_add_quarters(fraction, x * 0x1.f47d4dp-86, quadrant);
    fraction = __mc_add_quarters(fraction, x * 0x1.bb81b6cp-113, quadrant);
    fraction = __mc_add_quarters(fraction, x * 0x1.4acc9e21c821p-143, quadrant);
    return (float)(fraction * M_PI_2);
}

// The bits of 1/(2 pi), after one word of zeros.
__device__ const uint64_t __mc_turns_per_radian[20] = {
    0x0000000000000000, 0x28be60db9391054a, 0x7f09d5f47d4d3770, 0x36d8a5664f10e410, 0x7f9458eaf7aef158,
    0x6dc91b8e909374b8, 0x01924bba82746487, 0x3f877ac72c4a69cf, 0xba208d7d4baed121, 0x3a671c09ad17df90,
    0x4e64758e60d4ce7d, 0x272117e2ef7e4a0e, 0xc7fe25fff7816603, 0xfbcbc462d6829b47, 0xdb4d9fb3c9f2c26d,
    0xd3d18fd9a797fa8b, 0x5d49eeb1faf97c5e, 0xcf41ce7de294a4ba, 0x9afed7ec47e35742, 0x1580cc11bf1edaea,
};

__device__ uint64_t __mc_turn_bits(int first) {
    return __mc_turns_per_radian[first >> 6] << (first & 63) |
           __mc_turns_per_radian[(first >> 6) + 1] >> 1 >> (63 - (first & 63));
}

// Payne and Hanek's reduction. With |x| = m 2^e, the first e bits of 1/(2 pi) only add whole turns, so m is
// multiplied by the 192 that follow. `high` and `low` are the fraction of a turn, in fixed point.
__device__ double __mc_reduce_large(double x, int *quadrant) {
    uint64_t bits = __double_as_longlong(fabs(x)), m = (bits & 0xfffffffffffffu) | 0x10000000000000u;
    int first = (int)(bits >> 52) - 1075 + 64;
    uint64_t middle = __mc_turn_bits(first + 64), low = m * middle + __umul64hi(m, __mc_turn_bits(first + 128));
    uint64_t high = m * __mc_turn_bits(first) + __umul64hi(m, middle) + (low < m * middle);

    uint64_t quarters = (high + (1ull << 61)) >> 62;
    long long fraction = high - (quarters << 62), leading = (fraction + 512) & -1024LL;
    double trailing = fma((double)low, 0x1p-64, (double)(fraction - leading));
    double r = fma((double)leading, M_PI_2, fma(trailing, M_PI_2, leading * 6.123233995736766e-17)) * 0x1p-62;
    *quadrant = x < 0 ? -(int)quarters : (int)quarters;
    return isinf(x) ? NAN : x < 0 ? -r : r;
}

// pi/2 minus the nearest T.
#define HALF_PI_REST PICK(-4.371139e-08f, 6.123233995736766e-17)

// Cody and Waite's reduction: q pi/2 is taken away in three parts, of which the first cancels exactly.
template <typename T> __device__ T __mc_reduce(T x, int *quadrant) {
    T n = __mc_nearest(x, (T)M_2_PI, quadrant);
    T r = fma(n, -(T)M_PI_2, x);
    r = fma(-n, HALF_PI_REST, r);
    r = fma(-n, PICK(-1.7151245e-15f, -1.4973849048591698e-33), r);
    if (fabs(x) > PICK(0x1p17, 0x1p30)) r = __mc_reduce_large(x, quadrant);
    return r;
}

// (sin(r) - r) / r^3 at z = r^2.
__device__ float __mc_sin_curve(float z) {
    return __mc_horner(z, -0.00019507647f, 0.008332105f, -0.16666654f);
}
__device__ double __mc_sin_curve(double z) {
    double p = __mc_horner(z, 1.589593980958367e-10, -2.505074224258262e-08, 2.7557313581703525e-06);
    return __mc_horner(z, p, -0.00019841269829456835, 0.008333333333321917, -0.1666666666666663);
}

// (cos(r) - 1) / r^2 at z = r^2.
__device__ float __mc_cos_curve(float z) {
    return __mc_horner(z, 2.441559e-05f, -0.0013887149f, 0.04166664f, -0.5f);
}
__device__ double __mc_cos_curve(double z) {
    double p = __mc_horner(z, -1.1357954616075664e-11, 2.087568859925544e-09);
    p = __mc_horner(z, p, -2.755731407988205e-07, 2.48015872884652e-05);
    return __mc_horner(z, p, -0.0013888888888872344, 0.04166666666666659, -0.5);
}

// sin(quadrant pi/2 + r), given the sine and cosine of r.
template <typename T> __device__ T __mc_in_quadrant(int quadrant, T sine, T cosine) {
    T result = (quadrant & 1) ? cosine : sine;
    return (quadrant & 2) ? -result : result;
}

template <typename T> __device__ void __mc_sincos(T x, T *sine, T *cosine) {
    int quadrant;
    T r = __mc_reduce(x, &quadrant), z = r * r;
    T s = fma(r * z, __mc_sin_curve(z), r), c = fma(z, __mc_cos_curve(z), (T)1);
    T result = __mc_in_quadrant(quadrant, s, c);
    *sine = x == 0 ? x : result;
    *cosine = __mc_in_quadrant(quadrant + 1, s, c);
}

// The same for pi x, which reduces exactly to pi t. The last two lines give zeros their proper signs.
template <typename T> __device__ void __mc_sincospi(T x, T *sine, T *cosine) {
    int quadrant;
    T turn = fma((T)-2, rint(x * (T)0.5), x), t = fma((T)-0.5, __mc_nearest(turn, (T)2, &quadrant), turn);
    T rest = 2 * HALF_PI_REST * t, r = fma(t, (T)M_PI, rest), z = r * r;
    T s = fma(t, (T)M_PI, fma(r * z, __mc_sin_curve(z), rest)), c = fma(z, __mc_cos_curve(z), (T)1);
    T result = __mc_in_quadrant(quadrant, s, c);
    *sine = result == 0 ? x * 0 : result;
    *cosine = __mc_in_quadrant(quadrant + 1, s, c) + 0;
}

// The half that is not asked for is dead code, which the optimiser removes.
#define SINE_AND_COSINE(pi)                                                                                  \
    __device__ void sincos##pi##f(float x, float *sine, float *cosine) { __mc_sincos##pi(x, sine, cosine); } \
    __device__ void sincos##pi(float x, float *sine, float *cosine) { __mc_sincos##pi(x, sine, cosine); }    \
    __device__ void sincos##pi(double x, double *sine, double *cosine) { __mc_sincos##pi(x, sine, cosine); } \
    template <typename T> __device__ T __mc_sin##pi(T x) {                                                   \
        T sine, cosine;                                                                                      \
        __mc_sincos##pi(x, &sine, &cosine);                                                                  \
        return sine;                                                                                         \
    }                                                                                                        \
    template <typename T> __device__ T __mc_cos##pi(T x) {                                                   \
        T sine, cosine;                                                                                      \
        __mc_sincos##pi(x, &sine, &cosine);                                                                  \
        return cosine;                                                                                       \
    }                                                                                                        \
    UNARY(sin##pi)                                                                                           \
    UNARY(cos##pi)
SINE_AND_COSINE()
SINE_AND_COSINE(pi)
#undef SINE_AND_COSINE

// (tan(r) - r) / r^3 at z = r^2.
__device__ float __mc_tan_curve(float z) {
    float p = __mc_horner(z, 0.009599144f, 0.0027645081f);
    return __mc_horner(z, p, 0.02464809f, 0.05335113f, 0.1333952f, 0.3333313f);
}
__device__ double __mc_tan_curve(double z) {
    double p = __mc_horner(z, 9.666927655924348e-06, -2.3676618493186247e-05, 4.742215952248808e-05);
    p = __mc_horner(z, p, -2.416965321508862e-05, 6.605559121635783e-05, 8.420465418007188e-05);
    p = __mc_horner(z, p, 0.0002434964274530056, 0.0005889366715954589, 0.0014560309725300598);
    p = __mc_horner(z, p, 0.0035921029506324528, 0.008863237722344292, 0.021869488411806023);
    return __mc_horner(z, p, 0.05396825397244198, 0.133333333333262, 0.33333333333333376);
}

// In odd quadrants the answer is -1 / tan r, corrected for the rounding of tan r and of the division.
template <typename T> __device__ T __mc_tan(T x) {
    int quadrant;
    T r = __mc_reduce(x, &quadrant), z = r * r, cube = r * z, curve = __mc_tan_curve(z);
    T tangent = fma(cube, curve, r), rest = fma(cube, curve, r - tangent), inverse = -1 / tangent;
    inverse = fma(fma(inverse, rest, fma(inverse, tangent, (T)1)), inverse, inverse);
    T result = (quadrant & 1) ? inverse : tangent;
    return x == 0 ? x : result;
}
UNARY(tan)

// quarters pi/2 + large + small
template <typename T> __device__ T __mc_angle(T quarters, T large, T small) {
    return fma(quarters, (T)M_PI_2, large) + fma(quarters, HALF_PI_REST, small);
}
#undef HALF_PI_REST

// (asin(s) - s) / s^3 at z = s^2, for |s| <= 1/2.
__device__ float __mc_asin_curve(float z) {
    return __mc_horner(z, 0.042108715f, 0.024211599f, 0.04546455f, 0.07495334f, 0.16666752f);
}
__device__ double __mc_asin_curve(double z) {
    double p = __mc_horner(z, 0.031810453403294824, -0.01607383790383481, 0.01943131839174411);
    p = __mc_horner(z, p, 0.006563739590418124, 0.012160885731621687, 0.013886506972986382);
    p = __mc_horner(z, p, 0.017359576505477373, 0.022371766438304318, 0.030381958797878136);
    return __mc_horner(z, p, 0.044642856836047275, 0.0750000000032883, 0.16666666666665433);
}

// Gives s and sets `rest`, so that their sum is asin(a) up to 1/2, and acos(a) above it, by the half-angle rule.
template <typename T> __device__ T __mc_arc(T a, T *rest) {
    bool near = a <= (T)0.5;
    T z = near ? a * a : fma(a, (T)-0.5, (T)0.5), root = 2 * sqrt(z), s = near ? a : root;
    *rest = s * z * __mc_asin_curve(z);
    return s;
}

template <typename T> __device__ T __mc_asin(T x) {
    T rest, s = __mc_arc(fabs(x), &rest), far = __mc_angle((T)1, -s, -rest);
    return copysign(fabs(x) <= (T)0.5 ? s + rest : far, x);
}
UNARY(asin)

template <typename T> __device__ T __mc_acos(T x) {
    T rest, s = __mc_arc(fabs(x), &rest);
    bool near = fabs(x) <= (T)0.5;
    T quarters = near ? (T)1 : x < 0 ? (T)2 : (T)0, sign = near == (x < 0) ? (T)1 : (T)-1;
    return __mc_angle(quarters, sign * s, sign * rest);
}
UNARY(acos)

// (atan(t) - t) / t^3 at z = t^2, for |t| <= 1.
__device__ float __mc_atan_curve(float z) {
    float p = __mc_horner(z, 0.002841484f, -0.016049758f, 0.04269273f, -0.07508143f);
    return __mc_horner(z, p, 0.10645326f, -0.14205821f, 0.19993135f, -0.33333126f);
}
__device__ double __mc_atan_curve(double z) {
    double p = __mc_horner(z, 1.2851805242397334e-05, -0.00014841831625624026);
    p = __mc_horner(z, p, 0.000813964717957847, -0.0028355190990207095, 0.007099985521128468);
    p = __mc_horner(z, p, -0.013763346705652345, 0.021838074673802617, -0.02978335206593911);
    p = __mc_horner(z, p, 0.03656514353516968, -0.04215367849911121, 0.047208494315127504);
    p = __mc_horner(z, p, -0.052530783065543436, 0.058804272191223445, -0.06666386806559987);
    p = __mc_horner(z, p, 0.07692277677819165, -0.09090906812665642, 0.11111110995908832);
    return __mc_horner(z, p, -0.14285714282181675, 0.19999999999944268, -0.3333333333333302);
}

// The angle is measured from the nearest axis.
template <typename T> __device__ T __mc_atan2(T y, T x) {
    T a = fabs(x), b = fabs(y);
    bool steep = b > a;
    T t = (steep ? a : b) / (steep ? b : a);
    // Two zeros or two infinities have no ratio, but they do have an angle.
    t = a == b ? (a == 0 ? (T)0 : (T)1) : t;
    t = steep != signbit(x) ? -t : t;
    T z = t * t, quarters = steep ? (T)1 : signbit(x) ? (T)2 : (T)0;
    return copysign(__mc_angle(quarters, t, t * z * __mc_atan_curve(z)), y);
}
BINARY(atan2)

template <typename T> __device__ T __mc_atan(T x) { return __mc_atan2(x, (T)1); }
UNARY(atan)

__device__ float __sinf(float x) { return sinf(x); }
__device__ float __cosf(float x) { return cosf(x); }
__device__ float __tanf(float x) { return tanf(x); }
__device__ void __sincosf(float x, float *sine, float *cosine) { sincosf(x, sine, cosine); }
