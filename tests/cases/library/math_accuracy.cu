// Every maths function against the host's long double library, within the error that CUDA documents.
//
// An error is the number of representable values between a result and the correctly rounded one. The arguments
// are the special values, then seeded random ones: evenly spread, of every magnitude, and just off whole numbers.
#include <float.h>
#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

#include <limits>
#include <random>
#include <vector>

#ifndef SAMPLES
#define SAMPLES 4096
#endif

// Name, arguments, bound for float and for double, the range of ordinary arguments, and the true value.
// CUDA sets no bound for lgamma among its negative zeros.
#define FUNCTIONS(X)                                                                                     \
    X(exp, (x), 2, 1, -110, 110, expl(x))                                                                \
    X(exp2, (x), 2, 1, -160, 160, exp2l(x))                                                              \
    X(exp10, (x), 2, 1, -50, 50, powl(10, x))                                                            \
    X(expm1, (x), 1, 1, -3, 3, expm1l(x))                                                                \
    X(sinh, (x), 3, 2, -4, 4, sinhl(x))                                                                  \
    X(cosh, (x), 2, 1, -4, 4, coshl(x))                                                                  \
    X(tanh, (x), 2, 1, -3, 3, tanhl(x))                                                                  \
    X(log, (x), 1, 1, 0, 4, logl(x))                                                                     \
    X(log2, (x), 1, 1, 0, 4, log2l(x))                                                                   \
    X(log10, (x), 2, 1, 0, 4, log10l(x))                                                                 \
    X(log1p, (x), 1, 1, -1, 3, log1pl(x))                                                                \
    X(asinh, (x), 3, 3, -4, 4, asinhl(x))                                                                \
    X(acosh, (x), 4, 3, 1, 4, acoshl(x))                                                                 \
    X(atanh, (x), 3, 2, -1, 1, atanhl(x))                                                                \
    X(pow, (x, y), 4, 2, 0, 30, powl(x, y))                                                              \
    X(sqrt, (x), 0, 0, 0, 4, sizeof(T) == 8 ? sqrt((double)x) : sqrtl(x))                                \
    X(rsqrt, (x), 2, 1, 0, 4, 1 / sqrtl(x))                                                              \
    X(cbrt, (x), 1, 1, -9, 9, cbrtl(x))                                                                  \
    X(rcbrt, (x), 1, 1, -9, 9, 1 / cbrtl(x))                                                             \
    X(hypot, (x, y), 3, 2, -4, 4, hypotl(x, y))                                                          \
    X(rhypot, (x, y), 2, 2, -4, 4, 1 / hypotl(x, y))                                                     \
    X(norm3d, (x, y, x), 3, 2, -4, 4, hypotl(hypotl(x, y), x))                                           \
    X(sin, (x), 2, 2, -20, 20, sinl(x))                                                                  \
    X(cos, (x), 2, 2, -20, 20, cosl(x))                                                                  \
    X(tan, (x), 4, 2, -20, 20, tanl(x))                                                                  \
    X(sinpi, (x), 1, 2, -4, 4, sin_pi(x))                                                                \
    X(cospi, (x), 1, 2, -4, 4, sin_pi(0.5L - fabsl(remainderl(x, 2))))                                   \
    X(asin, (x), 2, 2, -1, 1, asinl(x))                                                                  \
    X(acos, (x), 2, 2, -1, 1, acosl(x))                                                                  \
    X(atan, (x), 2, 2, -4, 4, atanl(x))                                                                  \
    X(atan2, (x, y), 3, 2, -4, 4, atan2l(x, y))                                                          \
    X(erf, (x), 2, 2, -5, 5, erfl(x))                                                                    \
    X(erfc, (x), 4, 5, -3, 28, erfcl(x))                                                                 \
    X(normcdf, (x), 5, 5, -40, 4, normal_cdf(x))                                                         \
    X(erfinv, (x), 2, 5, -1, 1, inverse_erf(x, 1 - fabsl(x)))                                            \
    X(erfcinv, (x), 4, 6, 0, 2, inverse_erf(1 - x, fminl(x, 2 - x)))                                     \
    X(normcdfinv, (x), 5, 8, 0, 1, sqrtl(2) * inverse_erf(2 * x - 1, 2 * fminl(x, 1 - x)))               \
    X(tgamma, (x), 5, 10, -30, 30, tgammal(x))                                                           \
    X(lgamma, (x > -24 && x < -2 ? -x : x), 6, 4, -30, 30, lgammal(x > -24 && x < -2 ? -x : x))          \
    X(fmod, (x, y), 0, 0, -99, 99, fmodl(x, y))                                                          \
    X(remainder, (x, y), 0, 0, -99, 99, remainderl(x, y))                                                \
    X(round, (x), 0, 0, -9, 9, roundl(x))                                                                \
    X(rint, (x), 0, 0, -9, 9, rintl(x))                                                                  \
    X(logb, (x), 0, 0, -9, 9, logbl(x))                                                                  \
    X(ldexp, (x, fabs(y) < 1e4 ? (int)y : 0), 0, 0, -2200, 2200, ldexpl(x, fabsl(y) < 1e4 ? (int)y : 0)) \
    X(copysign, (x, y), 0, 0, -9, 9, copysignl(x, y))                                                    \
    X(fdim, (x, y), 0, 0, -9, 9, std::fdim((T)x, (T)y))                                                  \
    X(nextafter, (x, y), 0, 0, -9, 9, std::nextafter((T)x, (T)y))

#define ENUMERATOR(name, ...) F_##name,
enum Function { FUNCTIONS(ENUMERATOR) };

#define FLOAT_CASE(name, arguments, ...) case F_##name: results[i] = name##f arguments; break;
__global__ void evaluate_floats(int function, const float *xs, const float *ys, float *results)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    float x = xs[i], y = ys[i];
    switch (function) { FUNCTIONS(FLOAT_CASE) }
}

#define DOUBLE_CASE(name, arguments, ...) case F_##name: results[i] = name arguments; break;
__global__ void evaluate_doubles(int function, const double *xs, const double *ys, double *results)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    double x = xs[i], y = ys[i];
    switch (function) { FUNCTIONS(DOUBLE_CASE) }
}

void launch(int function, const float *xs, const float *ys, float *results)
{
    evaluate_floats<<<SAMPLES / 128, 128>>>(function, xs, ys, results);
}

void launch(int function, const double *xs, const double *ys, double *results)
{
    evaluate_doubles<<<SAMPLES / 128, 128>>>(function, xs, ys, results);
}

const long double PI = acosl(-1);

long double sin_pi(long double x)
{
    long double r = remainderl(x, 2), a = fminl(fabsl(r), 1 - fabsl(r));
    return a == 0 ? copysignl(0, x) : copysignl(sinl(PI * a), r);
}

// erfc magnifies the rounding of x / sqrt(2), so the slope puts that back.
long double normal_cdf(long double x)
{
    long double c = sqrtl(0.5L), a = -x * c, lost = fmal(-x, c, -a) - x * c * fmal(-c, c, 0.5L);
    return erfcl(a) / 2 - (isinf(x) ? 0 : lost * expl(-a * a) / sqrtl(PI));
}

// The a with erf(a) = p, where q = 1 - |p|. Newton's method approaches it from one side.
long double inverse_erf(long double p, long double q)
{
    if (!(q > 0)) return q == 0 ? copysignl(INFINITY, p) : NAN;
    long double a = q > 0.5L ? 0 : sqrtl(-logl(q));
    for (int step = 0; step < 8; step++)
        a += (q > 0.5L ? fabsl(p) - erfl(a) : erfcl(a) * logl(erfcl(a) / q)) * expl(a * a) * sqrtl(PI) / 2;
    return copysignl(a, p);
}

template <class T> void fill_arguments(T *xs, T *ys, double low, double high)
{
    using limits = std::numeric_limits<T>;
    std::vector<T> special = {0, 0.5, 1, 1.5, 2, 3, 10, 89, 710, limits::denorm_min(), limits::min(),
                              limits::max(), limits::infinity(), limits::quiet_NaN()};
    for (size_t i = special.size(); i-- > 0;) special.push_back(-special[i]);

    std::mt19937_64 random(1);
    auto between = [&](double a, double b) { return a + (b - a) * ldexp((double)(random() >> 11), -53); };
    auto scaled = [&](int least, int most) { return ldexp(between(-1, 1), (int)between(least, most)); };
    auto any = [&]() -> T {
        switch (random() % 8) {
        case 0: return scaled(limits::min_exponent - limits::digits, limits::max_exponent);
        case 1: return scaled(-30, 40);
        case 2: return scaled(-3, 11);
        case 3: return rint(between(low, high)) + scaled(-60, 0);
        default: return between(low, high);
        }
    };
    for (size_t i = 0, n = special.size(); i < SAMPLES; i++) {
        xs[i] = i < n * n ? special[i % n] : any();
        ys[i] = i < n * n ? special[i / n] : any();
    }
}

// A wrong sign, or a NaN on one side only, is an infinite error.
template <class T> double error_in_ulps(T got, T want)
{
    if (isnan(got) || isnan(want)) return isnan(got) && isnan(want) ? 0 : INFINITY;
    if (signbit(got) != signbit(want)) return INFINITY;
    uint64_t a = 0, b = 0;
    memcpy(&a, &got, sizeof got);
    memcpy(&b, &want, sizeof want);
    return a > b ? a - b : b - a;
}

template <class T, class Exact>
int check(const char *name, int function, int bound, double low, double high, Exact exact)
{
    T *xs;
    cudaMallocManaged(&xs, 3 * SAMPLES * sizeof(T));
    T *ys = xs + SAMPLES, *results = ys + SAMPLES;
    fill_arguments(xs, ys, low, high);
    launch(function, xs, ys, results);
    int wrong = cudaDeviceSynchronize() != cudaSuccess;
    for (int i = 0; i < SAMPLES; i++) {
        T want = exact(xs[i], ys[i]);
        double error = error_in_ulps(results[i], want);
        if (error > bound && wrong++ < 3)
            printf("%s%s at %.17g, %.17g is %.17g, not %.17g: %g ULP\n", name, sizeof(T) == 4 ? "f" : "", xs[i], ys[i],
                   results[i], want, error);
    }
    cudaFree(xs);
    return wrong;
}

#define CHECK(name, arguments, float_bound, double_bound, low, high, exact)                    \
    wrong += check<T>(#name, F_##name, sizeof(T) == 4 ? float_bound : double_bound, low, high, \
                      [](long double x, long double y) -> long double { return exact; });

template <class T> int check_all()
{
    int wrong = 0;
    FUNCTIONS(CHECK)
    return wrong;
}

int main()
{
    int wrong = check_all<float>() + check_all<double>();
    printf("%d wrong\n%s\n", wrong, wrong ? "FAIL" : "PASS");
    return wrong != 0;
}
