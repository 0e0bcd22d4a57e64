// Complex numbers, for the host and for kernels.
#pragma once

#include <thrust/detail/all.h>
#ifndef __MINICUDA_DEVICE__
#include <complex>
#endif

namespace thrust {

template <class T> class alignas(2 * sizeof(T)) complex {
    T re, im;

public:
    typedef T value_type;

    complex() = default;
    THRUST_ANYWHERE complex(T real, T imag = T()) : re(real), im(imag) {}
    template <class U> THRUST_ANYWHERE complex(const complex<U> &z) : re(T(z.real())), im(T(z.imag())) {}
#ifndef __MINICUDA_DEVICE__
    template <class U> complex(const std::complex<U> &z) : re(T(z.real())), im(T(z.imag())) {}
    operator std::complex<T>() const { return {re, im}; }
    friend std::ostream &operator<<(std::ostream &out, complex z) { return out << std::complex<T>(z.re, z.im); }
#endif

    THRUST_ANYWHERE T real() const { return re; }
    THRUST_ANYWHERE T imag() const { return im; }
    THRUST_ANYWHERE void real(T value) { re = value; }
    THRUST_ANYWHERE void imag(T value) { im = value; }

    THRUST_ANYWHERE complex operator+() const { return *this; }
    THRUST_ANYWHERE complex operator-() const { return complex(-re, -im); }
    THRUST_ANYWHERE complex &operator+=(complex z) { return *this = *this + z; }
    THRUST_ANYWHERE complex &operator-=(complex z) { return *this = *this - z; }
    THRUST_ANYWHERE complex &operator*=(complex z) { return *this = *this * z; }
    THRUST_ANYWHERE complex &operator/=(complex z) { return *this = *this / z; }

    // As friends, these also take a real number on either side.
    friend THRUST_ANYWHERE bool operator==(complex a, complex b) { return a.re == b.re && a.im == b.im; }
    friend THRUST_ANYWHERE bool operator!=(complex a, complex b) { return !(a == b); }
    friend THRUST_ANYWHERE complex operator+(complex a, complex b) { return complex(a.re + b.re, a.im + b.im); }
    friend THRUST_ANYWHERE complex operator-(complex a, complex b) { return complex(a.re - b.re, a.im - b.im); }
    friend THRUST_ANYWHERE complex operator*(complex a, complex b) {
        return complex(a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re);
    }
    friend THRUST_ANYWHERE complex operator/(complex a, complex b) {
        const T scale = std::fabs(b.re) + std::fabs(b.im);  // Keeps the squares from overflowing.
        const T c = b.re / scale, d = b.im / scale, divisor = (c * c + d * d) * scale;
        return complex((a.re * c + a.im * d) / divisor, (a.im * c - a.re * d) / divisor);
    }
};

#define THRUST_OF_COMPLEX(Result, name, value) \
    template <class T> THRUST_ANYWHERE Result name(const complex<T> &z) { return value; }
template <class T> THRUST_ANYWHERE complex<T> polar(T length, T angle = T()) {
    return complex<T>(length * std::cos(angle), length * std::sin(angle));
}
THRUST_OF_COMPLEX(T, abs, std::hypot(z.real(), z.imag()))
THRUST_OF_COMPLEX(T, arg, std::atan2(z.imag(), z.real()))
THRUST_OF_COMPLEX(T, norm, z.real() * z.real() + z.imag() * z.imag())
THRUST_OF_COMPLEX(complex<T>, conj, complex<T>(z.real(), -z.imag()))
THRUST_OF_COMPLEX(complex<T>, exp, thrust::polar<T>(std::exp(z.real()), z.imag()))
THRUST_OF_COMPLEX(complex<T>, log, complex<T>(std::log(thrust::abs(z)), thrust::arg(z)))
THRUST_OF_COMPLEX(complex<T>, sqrt, thrust::polar<T>(std::sqrt(thrust::abs(z)), thrust::arg(z) / 2))
THRUST_OF_COMPLEX(complex<T>, sinh,
                  complex<T>(std::sinh(z.real()) * std::cos(z.imag()), std::cosh(z.real()) * std::sin(z.imag())))
THRUST_OF_COMPLEX(complex<T>, cosh,
                  complex<T>(std::cosh(z.real()) * std::cos(z.imag()), std::sinh(z.real()) * std::sin(z.imag())))
THRUST_OF_COMPLEX(complex<T>, tanh, thrust::sinh(z) / thrust::cosh(z))
THRUST_OF_COMPLEX(complex<T>, sin, complex<T>(0, -1) * thrust::sinh(complex<T>(0, 1) * z))
THRUST_OF_COMPLEX(complex<T>, cos, thrust::cosh(complex<T>(0, 1) * z))
THRUST_OF_COMPLEX(complex<T>, tan, thrust::sin(z) / thrust::cos(z))
#undef THRUST_OF_COMPLEX

template <class T, class Power> THRUST_ANYWHERE complex<T> pow(const complex<T> &z, const Power &power) {
    if (z == complex<T>(0)) return complex<T>(complex<T>(power) == complex<T>(0) ? 1 : 0);
    return thrust::exp(thrust::log(z) * complex<T>(power));
}

}  // namespace thrust
