// The C library's maths, and the functions that CUDA adds to it on the host.
//
// The additions are templates, so that a program's own `min` or `rsqrtf`, or the standard library's, is
// preferred to them instead of clashing.
#ifndef __MATH_FUNCTIONS_H__
#define __MATH_FUNCTIONS_H__

#include <math.h>

#ifdef __cplusplus
// `a * b` admits only numbers, and has the type that both convert to. A NaN loses, as in fmin and fmax.
template <class _A, class _B> constexpr auto min(_A a, _B b) -> decltype(a * b * (a < b)) {
    decltype(a * b) x = a, y = b;
    return y < x || x != x ? y : x;
}
template <class _A, class _B> constexpr auto max(_A a, _B b) -> decltype(a * b * (a < b)) {
    decltype(a * b) x = a, y = b;
    return x < y || x != x ? y : x;
}
template <class = void> unsigned umin(unsigned a, unsigned b) { return b < a ? b : a; }
template <class = void> unsigned umax(unsigned a, unsigned b) { return a < b ? b : a; }
template <class = void> long long llmin(long long a, long long b) { return b < a ? b : a; }
template <class = void> long long llmax(long long a, long long b) { return a < b ? b : a; }

#define __MINICUDA_MATH(name, value)                                                             \
    template <class = void> double name(double x) { return value; }                              \
    template <class = void> float name##f(float narrow) { double x = narrow; return (float)(value); }

__MINICUDA_MATH(rsqrt, 1 / sqrt(x))
__MINICUDA_MATH(rcbrt, 1 / cbrt(x))
__MINICUDA_MATH(sinpi, sin(M_PI * remainder(x, 2.0)))
__MINICUDA_MATH(cospi, cos(M_PI * remainder(x, 2.0)))
__MINICUDA_MATH(normcdf, erfc(-x * M_SQRT1_2) / 2)
#endif

#endif
