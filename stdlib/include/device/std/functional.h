// <functional>: the operators as objects.

#pragma once

namespace std {
template <class A, class R> struct unary_function {
    using argument_type = A;
    using result_type = R;
};
template <class A, class B, class R> struct binary_function {
    using first_argument_type = A;
    using second_argument_type = B;
    using result_type = R;
};

#define MC_BINARY(name, op, Result) \
    template <class T = void> struct name { \
        constexpr Result operator()(const T &a, const T &b) const { return a op b; } \
    }; \
    template <> struct name<void> { \
        template <class A, class B> constexpr auto operator()(const A &a, const B &b) const { return a op b; } \
    };
#define MC_UNARY(name, op, Result) \
    template <class T = void> struct name { \
        constexpr Result operator()(const T &a) const { return op a; } \
    }; \
    template <> struct name<void> { \
        template <class A> constexpr auto operator()(const A &a) const { return op a; } \
    };
MC_BINARY(plus, +, T)
MC_BINARY(minus, -, T)
MC_BINARY(multiplies, *, T)
MC_BINARY(divides, /, T)
MC_BINARY(modulus, %, T)
MC_BINARY(bit_and, &, T)
MC_BINARY(bit_or, |, T)
MC_BINARY(bit_xor, ^, T)
MC_BINARY(equal_to, ==, bool)
MC_BINARY(not_equal_to, !=, bool)
MC_BINARY(less, <, bool)
MC_BINARY(greater, >, bool)
MC_BINARY(less_equal, <=, bool)
MC_BINARY(greater_equal, >=, bool)
MC_BINARY(logical_and, &&, bool)
MC_BINARY(logical_or, ||, bool)
MC_UNARY(negate, -, T)
MC_UNARY(bit_not, ~, T)
MC_UNARY(logical_not, !, bool)
#undef MC_BINARY
#undef MC_UNARY

template <class F, class... Args> constexpr decltype(auto) invoke(F &&f, Args &&...args) {
    return std::forward<F>(f)(std::forward<Args>(args)...);
}
}
