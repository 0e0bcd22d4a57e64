// What all of Thrust needs: the host's headers, and the few type traits that both compilers must agree on.
#pragma once

#include <thrust/version.h>

#ifndef __MINICUDA_DEVICE__
#include <cuda_runtime.h>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <iostream>
#include <iterator>
#include <limits>
#include <memory>
#include <stdexcept>
#include <string>
#include <vector>
#endif

#define THRUST_ANYWHERE __host__ __device__

namespace thrust {
namespace detail {

typedef long index;

template <class T> struct type_is { typedef T type; };
template <class T> struct if_valid { typedef void type; };
template <class T> THRUST_ANYWHERE T some();

template <bool Test, class T = void> struct enable_if {};
template <class T> struct enable_if<true, T> { typedef T type; };

template <bool Test, class Yes, class No> struct choose { typedef Yes type; };
template <class Yes, class No> struct choose<false, Yes, No> { typedef No type; };

template <class A, class B> struct is_same { static constexpr bool value = false; };
template <class A> struct is_same<A, A> { static constexpr bool value = true; };

// T without `const` and `&`.
template <class T> struct plain { typedef T type; };
template <class T> struct plain<const T> { typedef T type; };
template <class T> struct plain<T &> { typedef typename plain<T>::type type; };

}  // namespace detail

template <class T> THRUST_ANYWHERE constexpr T min(const T &a, const T &b) { return b < a ? b : a; }
template <class T> THRUST_ANYWHERE constexpr T max(const T &a, const T &b) { return a < b ? b : a; }
template <class T, class Less> THRUST_ANYWHERE T min(const T &a, const T &b, Less less) { return less(b, a) ? b : a; }
template <class T, class Less> THRUST_ANYWHERE T max(const T &a, const T &b, Less less) { return less(a, b) ? b : a; }

// The second parameter makes this lose to `std::swap` where a call could mean either.
template <class A, class B> THRUST_ANYWHERE void swap(A &a, B &b) {
    A old = a;
    a = b;
    b = old;
}

}  // namespace thrust
