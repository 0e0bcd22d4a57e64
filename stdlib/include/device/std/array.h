// <array>

#pragma once

namespace std {
template <class T, size_t N> struct array {
    using value_type = T;
    using size_type = size_t;
    using reference = T &;
    using const_reference = const T &;
    using iterator = T *;
    using const_iterator = const T *;
    T __mc_elements[N];

    constexpr size_t size() const { return N; }
    constexpr size_t max_size() const { return N; }
    constexpr bool empty() const { return N == 0; }
    constexpr void fill(const T &value) {
        for (T &element : __mc_elements) element = value;
    }

#define MC_ACCESS(CONST) \
    constexpr CONST T &operator[](size_t index) CONST { return __mc_elements[index]; } \
    constexpr CONST T &front() CONST { return __mc_elements[0]; } \
    constexpr CONST T &back() CONST { return __mc_elements[N - 1]; } \
    constexpr CONST T *data() CONST { return __mc_elements; } \
    constexpr CONST T *begin() CONST { return __mc_elements; } \
    constexpr CONST T *end() CONST { return __mc_elements + N; }
    MC_ACCESS()
    MC_ACCESS(const)
#undef MC_ACCESS
    constexpr const T *cbegin() const { return begin(); }
    constexpr const T *cend() const { return end(); }

    friend constexpr bool operator==(const array &a, const array &b) {
        for (size_t i = 0; i < N; i++)
            if (!(a[i] == b[i])) return false;
        return true;
    }
    friend constexpr bool operator!=(const array &a, const array &b) { return !(a == b); }
};
template <class T, class... Ts> array(T, Ts...) -> array<T, 1 + sizeof...(Ts)>;
template <class T, size_t N> struct tuple_size<array<T, N>> : integral_constant<size_t, N> {};
template <size_t I, class T, size_t N> struct tuple_element<I, array<T, N>> { using type = T; };
template <size_t I, class T, size_t N> constexpr T &get(array<T, N> &elements) { return elements[I]; }
template <size_t I, class T, size_t N> constexpr const T &get(const array<T, N> &elements) { return elements[I]; }
}
