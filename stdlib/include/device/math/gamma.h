// The gamma function.
//
// Below 24, the rule gamma(x + 1) = x gamma(x) leads to gamma(2 + t) with a small t, and keeps factorials exact.
// Above, Stirling's series converges fast. A negative x is reflected: gamma(x) gamma(-x) = -pi / (x sin(pi x)).

// ln(gamma(2 + t)), for -3/4 <= t <= 1/4.
__device__ double __mc_lgamma_near_two(double t) {
    double p = __mc_horner(t, -5.430960025511395e-07, -1.851519810782892e-06, -3.3203745959328898e-06);
    p = __mc_horner(t, p, -2.8950482877959223e-06, -2.181590881268995e-06, 5.195601950292981e-07);
    p = __mc_horner(t, p, -1.9540212819569108e-06, 4.47757247600265e-06, -9.410758504364923e-06);
    p = __mc_horner(t, p, 2.0506371588107272e-05, -4.492888246242746e-05, 9.945692730443044e-05);
    p = __mc_horner(t, p, -0.00022315471977042041, 0.0005096695603161532, -0.0011927539086039856);
    p = __mc_horner(t, p, 0.0028905103299465256, -0.007385551028800687, 0.020580808427791298);
    return t * __mc_horner(t, p, -0.06735230105319655, 0.3224670334241132, 0.42278433509846713);
}

// For 0 < x < 24: gives t, where gamma(x) is gamma(2 + t) divided by `factor` below 5/4, and times it above.
__device__ double __mc_gamma_shift(double x, double *factor) {
    *factor = x < 0.25 ? fma(x, x, x) : x < 1.25 ? x : 1;
    if (x < 1.25) return x < 0.25 ? x : x - 1;
    while (x >= 2.25) *factor *= --x;
    return x - 2;
}

// ln(gamma(x)) - ((x - 1/2) ln x - x + ln(2 pi) / 2)
__device__ double __mc_stirling(double x) {
    return __mc_horner(1 / (x * x), 1.0 / 1188, -1.0 / 1680, 1.0 / 1260, -1.0 / 360, 1.0 / 12) / x;
}

// gamma(x) scale, for x >= 0.
__device__ double __mc_gamma_positive(double x, double scale) {
    if (x < 24) {
        double factor, middle = exp(__mc_lgamma_near_two(__mc_gamma_shift(x, &factor))) * scale;
        return x < 1.25 ? middle / factor : middle * factor;
    }
    x = __mc_clamp(x, 24.0, 200.0);
    double root = __mc_pow_positive(x, x / 2 - 0.25), series = __mc_stirling(x);
    double front = fma(expm1(series), 2.5066282746310007, 2.5066282746310007);
    return front * exp(-x) * root * scale * root;
}

__device__ double tgamma(double x) {
    if (fabs(x) < 0x1p-60) return 1 / x;
    // The scale keeps gamma(-x) finite for as long as its inverse is above zero.
    double positive = __mc_gamma_positive(fabs(x), x < 0 ? 0x1p-300 : 1);
    if (!(x < 0)) return positive;
    return x == trunc(x) ? NAN : -M_PI / (x * sinpi(x)) / positive * 0x1p-300;
}
THROUGH_DOUBLE(tgamma)

__device__ double __mc_lgamma_positive(double x) {
    if (x < 24) {
        double factor, middle = __mc_lgamma_near_two(__mc_gamma_shift(x, &factor)), shift = log(factor);
        return x < 1.25 ? middle - shift : middle + shift;
    }
    return fma(x - 0.5, log(x) - 1, __mc_stirling(x) + 0.4189385332046727);
}

__device__ double lgamma(double x) {
    double positive = __mc_lgamma_positive(fabs(x));
    if (isinf(x) || (x <= 0 && x == trunc(x))) return HUGE_VAL;
    return x < -0x1p-60 ? log(M_PI / fabs(x * sinpi(x))) - positive : positive;
}
THROUGH_DOUBLE(lgamma)
