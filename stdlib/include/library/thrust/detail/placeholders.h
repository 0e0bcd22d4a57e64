// Functions written as expressions: `2 * _1 + _2` is a tree of types, which a call evaluates.
#pragma once

#include <thrust/detail/functional.h>

namespace thrust {
namespace expressions {

// The operators below apply only to these, and are found through their namespace.
template <class Node> struct expression {
    Node node;
    template <class A> THRUST_ANYWHERE auto operator()(A &&a) const { return node.of(a, a); }
    template <class A, class B> THRUST_ANYWHERE auto operator()(A &&a, B &&b) const { return node.of(a, b); }
};

struct first_argument {
    template <class A, class B> THRUST_ANYWHERE A &of(A &a, B &) const { return a; }
};
struct second_argument {
    template <class A, class B> THRUST_ANYWHERE B &of(A &, B &b) const { return b; }
};
template <class T> struct literal {
    T value;
    template <class A, class B> THRUST_ANYWHERE T of(A &, B &) const { return value; }
};

#define THRUST_UNARY(op, name)                                                                        \
    template <class X> struct name {                                                                  \
        X x;                                                                                          \
        template <class A, class B> THRUST_ANYWHERE auto of(A &a, B &b) const { return op x.of(a, b); } \
    };                                                                                                \
    template <class X> THRUST_ANYWHERE expression<name<X>> operator op(expression<X> x) { return {{x.node}}; }
THRUST_UNARY(-, negation)
THRUST_UNARY(!, denial)
THRUST_UNARY(~, complement)
#undef THRUST_UNARY

#define THRUST_BINARY(op, name)                                                                                      \
    template <class X, class Y> struct name {                                                                        \
        X x;                                                                                                         \
        Y y;                                                                                                         \
        template <class A, class B> THRUST_ANYWHERE auto of(A &a, B &b) const { return x.of(a, b) op y.of(a, b); }   \
    };                                                                                                               \
    template <class X, class Y> THRUST_ANYWHERE expression<name<X, Y>> operator op(expression<X> x, expression<Y> y) { \
        return {{x.node, y.node}};                                                                                   \
    }                                                                                                                \
    template <class X, class T> THRUST_ANYWHERE expression<name<X, literal<T>>> operator op(expression<X> x, T y) {  \
        return {{x.node, {y}}};                                                                                      \
    }                                                                                                                \
    template <class T, class Y> THRUST_ANYWHERE expression<name<literal<T>, Y>> operator op(T x, expression<Y> y) {  \
        return {{{x}, y.node}};                                                                                      \
    }
THRUST_BINARY(+, sum)
THRUST_BINARY(-, difference)
THRUST_BINARY(*, product)
THRUST_BINARY(/, quotient)
THRUST_BINARY(%, remainder_of)
THRUST_BINARY(&, bits_in_both)
THRUST_BINARY(|, bits_in_either)
THRUST_BINARY(^, bits_in_one)
THRUST_BINARY(<<, shifted_left)
THRUST_BINARY(>>, shifted_right)
THRUST_BINARY(==, is_equal)
THRUST_BINARY(!=, is_unequal)
THRUST_BINARY(<, is_less)
THRUST_BINARY(>, is_greater)
THRUST_BINARY(<=, is_at_most)
THRUST_BINARY(>=, is_at_least)
THRUST_BINARY(&&, both_hold)
THRUST_BINARY(||, either_holds)
THRUST_BINARY(+=, add_to)
THRUST_BINARY(-=, subtract_from)
THRUST_BINARY(*=, multiply_by)
THRUST_BINARY(/=, divide_by)
#undef THRUST_BINARY

}  // namespace expressions

namespace placeholders {
constexpr expressions::expression<expressions::first_argument> _1 = {};
constexpr expressions::expression<expressions::second_argument> _2 = {};
}  // namespace placeholders
}  // namespace thrust
