// Function objects. `plus<int>` converts its arguments to `int`, and `plus<>` takes them as they come.
#pragma once

#include <thrust/detail/config.h>

namespace thrust {

template <class Argument, class Result> struct unary_function {
    typedef Argument argument_type;
    typedef Result result_type;
};

template <class First, class Second, class Result> struct binary_function {
    typedef First first_argument_type;
    typedef Second second_argument_type;
    typedef Result result_type;
};

#define THRUST_UNARY(name, Result, value)                                                       \
    template <class T = void> struct name {                                                     \
        typedef T argument_type;                                                                \
        typedef Result result_type;                                                             \
        THRUST_ANYWHERE constexpr Result operator()(const T &a) const { return value; }         \
    };                                                                                          \
    template <> struct name<void> {                                                             \
        template <class A> THRUST_ANYWHERE auto operator()(const A &a) const { return value; }  \
    };
THRUST_UNARY(identity, T, a)
THRUST_UNARY(negate, T, -a)
THRUST_UNARY(square, T, a * a)
THRUST_UNARY(logical_not, bool, !a)
#undef THRUST_UNARY

#define THRUST_BINARY(name, Result, value)                                                                           \
    template <class T = void> struct name {                                                                          \
        typedef T first_argument_type;                                                                               \
        typedef T second_argument_type;                                                                              \
        typedef Result result_type;                                                                                  \
        THRUST_ANYWHERE constexpr Result operator()(const T &a, const T &b) const { return value; }                  \
    };                                                                                                               \
    template <> struct name<void> {                                                                                  \
        template <class A, class B> THRUST_ANYWHERE auto operator()(const A &a, const B &b) const { return value; }  \
    };
THRUST_BINARY(plus, T, a + b)
THRUST_BINARY(minus, T, a - b)
THRUST_BINARY(multiplies, T, a * b)
THRUST_BINARY(divides, T, a / b)
THRUST_BINARY(modulus, T, a % b)
THRUST_BINARY(bit_and, T, a & b)
THRUST_BINARY(bit_or, T, a | b)
THRUST_BINARY(bit_xor, T, a ^ b)
THRUST_BINARY(minimum, T, b < a ? b : a)
THRUST_BINARY(maximum, T, a < b ? b : a)
THRUST_BINARY(equal_to, bool, a == b)
THRUST_BINARY(not_equal_to, bool, a != b)
THRUST_BINARY(less, bool, a < b)
THRUST_BINARY(greater, bool, a > b)
THRUST_BINARY(less_equal, bool, a <= b)
THRUST_BINARY(greater_equal, bool, a >= b)
THRUST_BINARY(logical_and, bool, a && b)
THRUST_BINARY(logical_or, bool, a || b)
#undef THRUST_BINARY

template <class A, class B> struct project1st {
    THRUST_ANYWHERE A operator()(const A &a, const B &) const { return a; }
};
template <class A, class B> struct project2nd {
    THRUST_ANYWHERE B operator()(const A &, const B &b) const { return b; }
};

namespace detail {
template <class Test> struct negated {
    Test test;
    template <class... A> THRUST_ANYWHERE bool operator()(const A &...arguments) { return !test(arguments...); }
};
}  // namespace detail

template <class Test> THRUST_ANYWHERE detail::negated<Test> not_fn(Test test) { return {test}; }
template <class Test> THRUST_ANYWHERE detail::negated<Test> not1(Test test) { return {test}; }
template <class Test> THRUST_ANYWHERE detail::negated<Test> not2(Test test) { return {test}; }

}  // namespace thrust
