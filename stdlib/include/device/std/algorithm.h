// What <algorithm> and <numeric> have that is constexpr in C++17, beyond `utility.h`.

#pragma once

namespace std {
template <class It, class Less> constexpr It min_element(It first, It last, Less less) {
    It best = first;
    for (; first != last; ++first)
        if (less(*first, *best)) best = first;
    return best;
}
template <class It, class Less> constexpr It max_element(It first, It last, Less less) {
    It best = first;
    for (; first != last; ++first)
        if (less(*best, *first)) best = first;
    return best;
}
template <class It> constexpr It min_element(It first, It last) { return std::min_element(first, last, less<>()); }
template <class It> constexpr It max_element(It first, It last) { return std::max_element(first, last, less<>()); }

template <class A, class B> constexpr common_type_t<A, B> gcd(A a, B b) {
    common_type_t<A, B> x = a < 0 ? -a : a, y = b < 0 ? -b : b;
    while (y != 0) x = std::exchange(y, x % y);
    return x;
}
template <class A, class B> constexpr common_type_t<A, B> lcm(A a, B b) {
    return a == 0 || b == 0 ? 0 : (a < 0 ? -a : a) / std::gcd(a, b) * (b < 0 ? -b : b);
}
}
