// Reductions. Each thread folds a few neighbouring elements, and the results are folded in the same way until one is
// left. The order of the operands is kept.
#pragma once

#include <thrust/detail/execution.h>

namespace thrust {
namespace detail {

// The view of each piece's total.
template <class T, class View, class Op> struct piece_totals {
    View view;
    index n;
    Op op;

    THRUST_ANYWHERE T operator[](index piece) {
        const index first = piece * grain, size = thrust::min(grain, n - first);
        T total = view[first];
        for (index i = 1; i < grain; i++)
            if (i < size) total = op(total, view[first + i]);
        return total;
    }
};

template <class P, class View, class T, class Op> THRUST_ANYWHERE T fold(P policy, index n, View view, T start, Op op) {
    if constexpr (P::is_parallel) {
        if (n <= 0) return start;
        const index count = pieces(n, grain);
        buffer<T, P> totals(policy, count);
        detail::assign(policy, count, piece_totals<T, View, Op>{view, n, op}, totals.data);
        if (count > 1) return detail::fold(policy, count, totals.data, start, op);
        return detail::first_of<T>(policy, detail::view(op, detail::always(start), totals.data));
    } else {
        for (index i = 0; i < n; i++) start = op(start, view[i]);
        return start;
    }
}

template <class P, class In, class T = value_of<In>, class Op = plus<T>>
THRUST_ANYWHERE T reduce(P policy, In first, In last, T start = T(), Op op = Op()) {
    return detail::fold(policy, last - first, first, start, op);
}
template <class P, class In, class F, class T, class Op>
THRUST_ANYWHERE T transform_reduce(P policy, In first, In last, F function, T start, Op op) {
    return detail::fold(policy, last - first, detail::view(function, first), start, op);
}
template <class P, class A, class B, class T, class Add = plus<T>, class Multiply = multiplies<T>>
THRUST_ANYWHERE T inner_product(P policy, A first, A last, B second, T start, Add add = Add(),
                                Multiply multiply = Multiply()) {
    return detail::fold(policy, last - first, detail::view(multiply, first, second), start, add);
}

struct one_if_true {
    template <class T> THRUST_ANYWHERE index operator()(const T &value) const { return value ? 1 : 0; }
};

template <class P, class Mask> THRUST_ANYWHERE index count_true(P policy, index n, Mask mask) {
    return detail::fold(policy, n, detail::view(one_if_true(), mask), index(0), plus<index>());
}
template <class P, class In, class Test> THRUST_ANYWHERE index count_if(P policy, In first, In last, Test test) {
    return detail::count_true(policy, last - first, detail::view(test, first));
}
template <class P, class In, class T> THRUST_ANYWHERE index count(P policy, In first, In last, T value) {
    return detail::count_true(policy, last - first, detail::equals(first, value));
}

}  // namespace detail

THRUST_ALGORITHM(reduce) THRUST_ALGORITHM(transform_reduce) THRUST_ALGORITHM(inner_product)
THRUST_ALGORITHM(count) THRUST_ALGORITHM(count_if)

}  // namespace thrust
