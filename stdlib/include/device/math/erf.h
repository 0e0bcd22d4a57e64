// The error function and the normal distribution.
//
// Away from zero, erfc(a) = e^(-a^2) erfcx(a), where erfcx falls gently, like 1 / a.

// erf(x) / x - 1 at z = x^2, for |x| <= 1.
__device__ float __mc_erf_curve(float z) {
    float p = __mc_horner(z, 7.919902e-05f, -0.0008030654f, 0.005190726f);
    return __mc_horner(z, p, -0.026855124f, 0.11283618f, -0.3761263f, 0.12837917f);
}
__device__ double __mc_erf_curve(double z) {
    double p = __mc_horner(z, -7.783072047256754e-10, 1.3712628814674872e-08, -1.6206608356867929e-07);
    p = __mc_horner(z, p, 1.6447154868122808e-06, -1.4924712509522804e-05, 0.0001205529346521502);
    p = __mc_horner(z, p, -0.000854832591965114, 0.005223977605729029, -0.026866170643026575);
    return __mc_horner(z, p, 0.11283791670943219, -0.3761263890318347, 0.12837916709551256);
}

// (1 + 2 a) erfcx(a) - 1 at q = (a - c) / (a + c), which maps all a >= 0 to [-1, 1]. This is Shepherd and
// Laframboise's form, with c = 2 for floats and 4 for doubles.
__device__ float __mc_erfcx_curve(float q) {
    float p = __mc_horner(q, -2.2606557e-05f, 6.321514e-05f, 0.00022922752f, -0.00035746724f, -0.0014736695f);
    p = __mc_horner(q, p, 0.0012169163f, 0.008730392f, -0.008018719f, -0.054221965f);
    return __mc_horner(q, p, 0.1640494f, -0.16603017f, -0.09276376f, 0.27697837f);
}
__device__ double __mc_erfcx_curve(double q) {
    double p = __mc_horner(q, -2.7302635225882337e-10, 9.316965551517068e-10);
    p = __mc_horner(q, p, 3.2137549830641746e-09, -1.2349985640859563e-08);
    p = __mc_horner(q, p, -2.0682113946648726e-08, 1.063467054094212e-07, 7.766317759479099e-08);
    p = __mc_horner(q, p, -8.211061205118207e-07, 2.9177662332393024e-07, 5.706616011683581e-06);
    p = __mc_horner(q, p, -1.1221153235775334e-05, -2.4397753679050695e-05, 0.0001506214283987794);
    p = __mc_horner(q, p, -0.00019925714359078544, -0.0007577732422999203, 0.005031970066833882);
    p = __mc_horner(q, p, -0.01619773406365656, 0.03716751552669695, -0.06633036581170472);
    p = __mc_horner(q, p, 0.09373283499908032, -0.10103906603633432, 0.06809705425466979);
    return __mc_horner(q, p, 0.0153796521026207, -0.1396211168405623, 0.2329951186255525);
}

// erfcx(a), for a finite a >= 0.
template <typename T> __device__ T __mc_erfcx_positive(T a) {
    T centre = PICK(2, 4), inverse = 1 / (a + centre), q = __mc_product(a - centre, inverse);
    q = fma(fma(-q, a, fma(q + 1, -centre, a)), inverse, q);
    // Dividing by 1 + 2 a in two steps keeps the digits that the sums would round away.
    T curve = __mc_erfcx_curve(q), share = (T)0.5 / (a + (T)0.5), result = fma(curve, share, share);
    return fma(fma(-2 * result, a, (T)1) - result + curve, share, result);
}

// e^(scale x^2), where `scale` is a power of two.
template <typename T> __device__ T __mc_gaussian(T x, T scale) {
    T square = __mc_product(x, x);
    return __mc_exp_wide(scale * square, scale * fma(x, x, -square));
}

template <typename T> __device__ T __mc_erfc(T x) {
    T a = __mc_clamp(fabs(x), (T)0, (T)30), tail = __mc_gaussian(a, (T)-1) * __mc_erfcx_positive(a);
    return x < 0 ? 2 - tail : tail;
}
UNARY(erfc)

template <typename T> __device__ T __mc_normcdf(T x) {
    T a = __mc_clamp(fabs(x), (T)0, (T)40);
    T tail = __mc_gaussian(a, (T)-0.5) * ((T)0.5 * __mc_erfcx_positive(a * (T)M_SQRT1_2));
    return x > 0 ? 1 - tail : tail;
}
UNARY(normcdf)

template <typename T> __device__ T __mc_erfcx(T x) {
    T a = fabs(x), positive = a > (T)0x1p60 ? (T)(M_2_SQRTPI / 2) / a : __mc_erfcx_positive(a);
    return x < 0 ? fma((T)2, __mc_gaussian(a, (T)1), -positive) : positive;
}
UNARY(erfcx)

// erf(a), for a >= 1. In floats it is enough to fit ln(erfc(a)) up to 4, where erf rounds to 1.
__device__ float __mc_erf_far(float a) {
    float t = (a > 4 ? 4.0f : a) - 1;
    float p = __mc_horner(t, 0.00017669967f, -0.0017888192f, 0.00983396f);
    return 1 - __mc_exp_shifted(__mc_horner(t, p, -0.041461717f, -0.84313035f, -2.6389654f, -1.8496056f), 0);
}
__device__ double __mc_erf_far(double a) { return 1 - erfc(a); }

template <typename T> __device__ T __mc_erf(T x) {
    T a = fabs(x), near = fma(a, __mc_erf_curve(a * a), a), far = __mc_erf_far(a);
    return copysign(a < 1 ? near : far, x);
}
UNARY(erf)

// The a >= 0 with erf(a) = p and erfc(a) = q. Whichever of the two is smaller is exact, so Newton's method
// runs on that one.
__device__ double __mc_erf_inverse(double p, double q) {
    if (!(q > 0)) return q == 0 ? HUGE_VAL : NAN;
    if (p <= 0.5) {
        double a = p * (0.886 + 0.27 * p * p);
        for (int step = 0; step < 3; step++) a -= fma(a, __mc_erf_curve(a * a), a - p) * exp(a * a) / M_2_SQRTPI;
        return a;
    }
    // Winitzki's formula gives the first three digits.
    double log_q = log(q), w = log_q + log(2 - q), b = 4.3307 + w / 2, a = sqrt(sqrt(b * b - w / 0.147) - b);
    for (int step = 0; step < 3; step++) {
        double scaled = __mc_erfcx_positive(a);
        a += (fma(-a, a, -log_q) + log(scaled)) * scaled / M_2_SQRTPI;
    }
    return a;
}

__device__ double erfinv(double x) { return copysign(__mc_erf_inverse(fabs(x), 1 - fabs(x)), x); }
THROUGH_DOUBLE(erfinv)

__device__ double erfcinv(double x) { return copysign(__mc_erf_inverse(fabs(1 - x), x > 1 ? 2 - x : x), 1 - x); }
THROUGH_DOUBLE(erfcinv)

__device__ double normcdfinv(double x) { return 0 - M_SQRT2 * erfcinv(2 * x); }
THROUGH_DOUBLE(normcdfinv)
