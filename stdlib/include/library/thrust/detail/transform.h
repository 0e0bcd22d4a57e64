// Algorithms in which each element is independent of the others: one loop, and no temporary memory.
#pragma once

#include <thrust/detail/execution.h>

namespace thrust {
namespace detail {

template <class It, class Function> struct call_body {
    It it;
    Function function;
    THRUST_ANYWHERE void operator()(index i) { function(it[i]); }
};

template <class P, class It, class F> THRUST_ANYWHERE It for_each_n(P policy, It first, index n, F function) {
    for_each_index(policy, n, call_body<It, F>{first, function});
    return first + n;
}
template <class P, class It, class F> THRUST_ANYWHERE It for_each(P policy, It first, It last, F function) {
    return detail::for_each_n(policy, first, last - first, function);
}

template <class P, class In, class Out, class F>
THRUST_ANYWHERE Out transform(P policy, In first, In last, Out out, F function) {
    return detail::assign(policy, last - first, detail::view(function, first), out);
}
template <class P, class A, class B, class Out, class F>
THRUST_ANYWHERE Out transform(P policy, A first, A last, B second, Out out, F function) {
    return detail::assign(policy, last - first, detail::view(function, first, second), out);
}

template <class P, class Out, class T> THRUST_ANYWHERE Out fill_n(P policy, Out first, index n, T value) {
    return detail::assign(policy, n, detail::always(value), first);
}
template <class P, class Out, class T> THRUST_ANYWHERE void fill(P policy, Out first, Out last, T value) {
    detail::fill_n(policy, first, last - first, value);
}

template <class Function> struct generated {
    Function function;
    THRUST_ANYWHERE auto operator[](index) { return function(); }
};

template <class P, class Out, class F> THRUST_ANYWHERE Out generate_n(P policy, Out first, index n, F function) {
    return detail::assign(policy, n, generated<F>{function}, first);
}
template <class P, class Out, class F> THRUST_ANYWHERE void generate(P policy, Out first, Out last, F function) {
    detail::generate_n(policy, first, last - first, function);
}
template <class P, class Out, class F> THRUST_ANYWHERE void tabulate(P policy, Out first, Out last, F function) {
    detail::assign(policy, last - first, detail::view(function, indices()), first);
}

template <class T> struct progression {
    T start, step;
    THRUST_ANYWHERE T operator[](index i) { return start + step * T(i); }
};

template <class P, class Out, class T, class Step = int>
THRUST_ANYWHERE void sequence(P policy, Out first, Out last, T start, Step step = 1) {
    typedef decltype(start + step) Number;
    detail::assign(policy, last - first, progression<Number>{Number(start), Number(step)}, first);
}
template <class P, class Out> THRUST_ANYWHERE void sequence(P policy, Out first, Out last) {
    detail::assign(policy, last - first, indices(), first);
}

template <class Out, class View, class Mask> struct assign_if_body {
    Out out;
    View view;
    Mask mask;
    THRUST_ANYWHERE void operator()(index i) {
        if (mask[i]) out[i] = view[i];
    }
};

template <class P, class View, class Mask, class Out>
THRUST_ANYWHERE Out assign_if(P policy, index n, View view, Mask mask, Out out) {
    for_each_index(policy, n, assign_if_body<Out, View, Mask>{out, view, mask});
    return out + n;
}

template <class P, class In, class Stencil, class Out, class F, class Test>
THRUST_ANYWHERE Out transform_if(P policy, In first, In last, Stencil stencil, Out out, F function, Test test) {
    return detail::assign_if(policy, last - first, detail::view(function, first), detail::view(test, stencil), out);
}
template <class P, class In, class Out, class F, class Test>
THRUST_ANYWHERE Out transform_if(P policy, In first, In last, Out out, F function, Test test) {
    return detail::transform_if(policy, first, last, first, out, function, test);
}
template <class P, class A, class B, class Stencil, class Out, class F, class Test>
THRUST_ANYWHERE Out transform_if(P policy, A first, A last, B second, Stencil stencil, Out out, F f, Test test) {
    return detail::assign_if(policy, last - first, detail::view(f, first, second), detail::view(test, stencil), out);
}

template <class P, class It, class Stencil, class Test, class T>
THRUST_ANYWHERE void replace_if(P policy, It first, It last, Stencil stencil, Test test, T value) {
    detail::assign_if(policy, last - first, detail::always(value), detail::view(test, stencil), first);
}
template <class P, class It, class Test, class T>
THRUST_ANYWHERE void replace_if(P policy, It first, It last, Test test, T value) {
    detail::replace_if(policy, first, last, first, test, value);
}
template <class P, class It, class T> THRUST_ANYWHERE void replace(P policy, It first, It last, T old, T value) {
    detail::assign_if(policy, last - first, detail::always(value), detail::equals(first, old), first);
}

template <class In, class Mask, class T> struct replaced {
    In in;
    Mask mask;
    T value;
    THRUST_ANYWHERE value_of<In> operator[](index i) { return mask[i] ? value_of<In>(value) : value_of<In>(in[i]); }
};

template <class P, class In, class Stencil, class Out, class Test, class T>
THRUST_ANYWHERE Out replace_copy_if(P policy, In first, In last, Stencil stencil, Out out, Test test, T value) {
    replaced<In, mapped<Test, Stencil>, T> elements = {first, {test, stencil}, value};
    return detail::assign(policy, last - first, elements, out);
}
template <class P, class In, class Out, class Test, class T>
THRUST_ANYWHERE Out replace_copy_if(P policy, In first, In last, Out out, Test test, T value) {
    return detail::replace_copy_if(policy, first, last, first, out, test, value);
}
template <class P, class In, class Out, class T>
THRUST_ANYWHERE Out replace_copy(P policy, In first, In last, Out out, T old, T value) {
    return detail::replace_copy_if(policy, first, last, detail::equals(first, old), out, identity<bool>(), value);
}

template <class P, class Map, class In, class Out>
THRUST_ANYWHERE Out gather(P policy, Map first, Map last, In in, Out out) {
    return detail::assign(policy, last - first, thrust::make_permutation_iterator(in, first), out);
}
template <class P, class Map, class Stencil, class In, class Out, class Test = identity<bool>>
THRUST_ANYWHERE Out gather_if(P policy, Map first, Map last, Stencil stencil, In in, Out out, Test test = Test()) {
    auto gathered = thrust::make_permutation_iterator(in, first);
    return detail::assign_if(policy, last - first, gathered, detail::view(test, stencil), out);
}
template <class P, class In, class Map, class Out>
THRUST_ANYWHERE void scatter(P policy, In first, In last, Map map, Out out) {
    detail::assign(policy, last - first, first, thrust::make_permutation_iterator(out, map));
}
template <class P, class In, class Map, class Stencil, class Out, class Test = identity<bool>>
THRUST_ANYWHERE void scatter_if(P policy, In first, In last, Map map, Stencil stencil, Out out, Test test = Test()) {
    auto scattered = thrust::make_permutation_iterator(out, map);
    detail::assign_if(policy, last - first, first, detail::view(test, stencil), scattered);
}

template <class A, class B> struct swap_body {
    A a;
    B b;
    THRUST_ANYWHERE void operator()(index i) {
        value_of<A> old = a[i];
        a[i] = b[i];
        b[i] = old;
    }
};

template <class P, class A, class B> THRUST_ANYWHERE B swap_ranges(P policy, A first, A last, B second) {
    for_each_index(policy, last - first, swap_body<A, B>{first, second});
    return second + (last - first);
}
template <class P, class It> THRUST_ANYWHERE void reverse(P policy, It first, It last) {
    detail::swap_ranges(policy, first, first + (last - first) / 2, reverse_iterator<It>(last));
}
template <class P, class In, class Out> THRUST_ANYWHERE Out reverse_copy(P policy, In first, In last, Out out) {
    return detail::assign(policy, last - first, reverse_iterator<In>(last), out);
}

}  // namespace detail

THRUST_ALGORITHM(for_each) THRUST_ALGORITHM(for_each_n) THRUST_ALGORITHM(transform) THRUST_ALGORITHM(transform_if)
THRUST_ALGORITHM(fill) THRUST_ALGORITHM(fill_n) THRUST_ALGORITHM(generate) THRUST_ALGORITHM(generate_n)
THRUST_ALGORITHM(tabulate) THRUST_ALGORITHM(sequence) THRUST_ALGORITHM(replace) THRUST_ALGORITHM(replace_if)
THRUST_ALGORITHM(replace_copy) THRUST_ALGORITHM(replace_copy_if) THRUST_ALGORITHM(gather) THRUST_ALGORITHM(gather_if)
THRUST_ALGORITHM(scatter) THRUST_ALGORITHM(scatter_if) THRUST_ALGORITHM(swap_ranges) THRUST_ALGORITHM(reverse)
THRUST_ALGORITHM(reverse_copy) THRUST_SYNONYM(uninitialized_fill, fill) THRUST_SYNONYM(uninitialized_fill_n, fill_n)

}  // namespace thrust
