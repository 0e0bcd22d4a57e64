// Powers, roots, lengths and remainders.

// ln(1 + f) as the result plus `rest`, where `s + s_rest` is f / (2 + f).
__device__ float __mc_log_series(float s, float s_rest, float *rest) {
    float z = s * s;
    float curve = __mc_horner(z, 0.29871237f, 0.39977574f, 0.66666776f);
    *rest = fmaf(s * z, curve, 2 * fmaf(z, s_rest, s_rest));
    return s + s;
}
// Doubles have larger exponents, so the cubic term needs its own rounding errors too.
__device__ double __mc_log_series(double s, double s_rest, double *rest) {
    double z = __mc_product(s, s), curve = __mc_log_curve(z);
    double cube = __mc_product(z, s), cube_rest = fma(z, s, -cube) + fma(fma(s, s, -z), s, 3 * z * s_rest);
    double factor = fma(z, curve, 2.0 / 3), factor_rest = fma(z, curve, 2.0 / 3 - factor) + 0x1p-53 / 3;
    double term = __mc_product(cube, factor), sum = s + s + term;
    double term_rest = fma(cube, factor, -term) + fma(cube, factor_rest, cube_rest * factor);
    *rest = (s + s - sum + term) + fma(2 * fma(z, z, 1.0), s_rest, term_rest);
    return sum;
}

// x^y = e^(y ln x) for a positive, finite `x`. The exponential magnifies any error in its argument, so that is
// carried as a sum of two numbers.
template <typename T> __device__ T __mc_pow_positive(T x, T y) {
    T f, e = __mc_log_split(x, &f);
    T inverse = 1 / (2 + f), s = __mc_product(f, inverse);
    T rest, series = __mc_log_series(s, inverse * fma(-s, f, fma((T)-2, s, f)), &rest);
    T sum = fma(e, LN2_HIGH, series);
    rest = (fma(e, LN2_HIGH, -sum) + series) + fma(e, LN2_LOW, rest);
    T high = sum + rest, low = (sum - high) + rest, product = __mc_product(y, high);
    return __mc_exp_wide(product, fma(y, low, fma(y, high, -product)));
}

// C's rules for the other arguments. `magnitude` is |x|^y where both are finite and `x` is not zero.
template <typename T> __device__ T __mc_pow_special(T x, T y, T magnitude) {
    T a = fabs(x);
    bool whole = trunc(y) == y, odd = whole && trunc(y * (T)0.5) != y * (T)0.5;
    if (a == 0 || isinf(a) || isinf(y)) magnitude = a == 1 ? 1 : (a > 1) == (y > 0) ? (T)INFINITY : 0;
    if (isnan(x) || isnan(y) || (x < 0 && isfinite(x) && !whole)) magnitude = NAN;
    if (x == 1 || y == 0) return 1;
    return odd ? copysign(magnitude, x) : magnitude;
}

template <typename T> __device__ T __mc_pow(T x, T y) {
    // Squares are by far the commonest powers, and with a constant `y` nothing else is left of this function.
    if (y == 2) return x * x;
    T magnitude = __mc_pow_positive(fabs(x), y);
    if (x > 0 && x < INFINITY && isfinite(y)) return magnitude;
    return __mc_pow_special(x, y, magnitude);
}
BINARY(pow)

// As on the hardware, a negative `x` gives a NaN.
__device__ float __powf(float x, float y) { return exp2f(y * log2f(x)); }

__device__ double rsqrt(double x) { return 1 / sqrt(x); }
UNARY_OVERLOADS(rsqrt)

// One Newton step mends a rough root.
__device__ float cbrtf(float x) {
    float a = fabsf(x), root = exp2f(log2f(a) * (1.0f / 3));
    root = fmaf(fmaf(a / root, 1 / root, -root), 1.0f / 3, root);
    return x != 0 && isfinite(x) ? copysignf(root, x) : x;
}

// With |x| = 8^k m: gives the cube root of m, and sets `k`, and `rest` to what the result lacks.
__device__ double __mc_cube_root(double x, int *k, double *rest) {
    int e;
    double m = frexp(fabs(x), &e);
    __mc_nearest((double)e, 1.0 / 3, k);
    m *= __mc_pow2(e - 3 * *k);
    double root = cbrtf((float)m);
    root = fma(m / (root * root) - root, 1.0 / 3, root);
    double square = __mc_product(root, root);
    *rest = fma(-fma(root, root, -square), root, fma(-square, root, m)) / (3 * square);
    return root;
}
__device__ double cbrt(double x) {
    int k;
    double rest, root = __mc_cube_root(x, &k, &rest);
    return x != 0 && isfinite(x) ? copysign((root + rest) * __mc_pow2(k), x) : x;
}
UNARY_OVERLOADS(cbrt)

__device__ double rcbrt(double x) { return 1 / cbrt(x); }
THROUGH_DOUBLE(rcbrt)

// A power of two that brings `largest` to where its square neither overflows nor underflows.
__device__ double __mc_length_scale(double largest) {
    return largest > 0x1p500 ? 0x1p-600 : largest < 0x1p-400 ? 0x1p600 : 1;
}

// The length of a vector, or its inverse. An infinite element outweighs even a NaN.
__device__ double __mc_length(double a, double b, double c, double d, bool inverse) {
    double largest = fmax(fmax(fabs(a), fabs(b)), fmax(fabs(c), fabs(d))), scale = __mc_length_scale(largest);
    a *= scale, b *= scale, c *= scale, d *= scale;
    double length = isinf(largest) ? largest : sqrt(fma(a, a, b * b) + fma(c, c, d * d));
    return inverse ? scale / length : length / scale;
}
__device__ double hypot(double a, double b) { return __mc_length(a, b, 0, 0, false); }
__device__ double rhypot(double a, double b) { return __mc_length(a, b, 0, 0, true); }
__device__ double norm3d(double a, double b, double c) { return __mc_length(a, b, c, 0, false); }
__device__ double rnorm3d(double a, double b, double c) { return __mc_length(a, b, c, 0, true); }
__device__ double norm4d(double a, double b, double c, double d) { return __mc_length(a, b, c, d, false); }
__device__ double rnorm4d(double a, double b, double c, double d) { return __mc_length(a, b, c, d, true); }
__device__ double norm(int n, const double *elements) {
    double length = 0;
    for (int i = 0; i < n; i++) length = hypot(length, elements[i]);
    return length;
}
__device__ double rnorm(int n, const double *elements) { return 1 / norm(n, elements); }

// The square of any float fits in a double.
__device__ float hypotf(float a, float b) {
    float length = (float)sqrt(fma((double)a, (double)a, (double)b * b));
    return isinf(a) || isinf(b) ? INFINITY : length;
}
BINARY_OVERLOADS(hypot)
__device__ float rhypotf(float a, float b) { return (float)rhypot(a, b); }
__device__ float norm3df(float a, float b, float c) { return (float)norm3d(a, b, c); }
__device__ float rnorm3df(float a, float b, float c) { return (float)rnorm3d(a, b, c); }
__device__ float norm4df(float a, float b, float c, float d) { return (float)norm4d(a, b, c, d); }
__device__ float rnorm4df(float a, float b, float c, float d) { return (float)rnorm4d(a, b, c, d); }
__device__ float normf(int n, const float *elements) {
    double length = 0;
    for (int i = 0; i < n; i++) length = hypot(length, (double)elements[i]);
    return (float)length;
}
__device__ float rnormf(int n, const float *elements) { return 1 / normf(n, elements); }

// Long division, in digits so short that `fma` gives each remainder exactly. One digit is usually enough.
template <typename T> __device__ T __mc_fmod(T x, T y) {
    T left = fabs(x), base = PICK(0x1p22, 0x1p51);
    if (y == 0 || isnan(y) || !isfinite(x)) return NAN;
    while (left >= fabs(y)) {
        T unit = fabs(y);
        while (left > unit * base) unit *= base;
        left = fma(-trunc(left / unit), unit, left);
        left = left < 0 ? left + unit : left;
    }
    return copysign(left, x);
}
BINARY(fmod)

// The remainder after rounding the quotient to nearest, and the quotient's sign and last three bits.
template <typename T> __device__ T __mc_remquo(T x, T y, int *quotient) {
    T unit = fabs(y), left = fmod(fabs(x), 8 * unit);
    int bits = 0;
    for (int bit = 4; bit != 0; bit >>= 1) {
        if (left >= bit * unit) left -= bit * unit, bits += bit;
    }
    if (left > unit - left || (left == unit - left && (bits & 1))) left -= unit, bits++;
    *quotient = signbit(x) == signbit(y) ? bits & 7 : -(bits & 7);
    return signbit(x) ? -left : left;
}
__device__ float remquof(float x, float y, int *quotient) { return __mc_remquo(x, y, quotient); }
__device__ float remquo(float x, float y, int *quotient) { return __mc_remquo(x, y, quotient); }
__device__ double remquo(double x, double y, int *quotient) { return __mc_remquo(x, y, quotient); }

template <typename T> __device__ T __mc_remainder(T x, T y) {
    int quotient;
    return remquo(x, y, &quotient);
}
BINARY(remainder)
