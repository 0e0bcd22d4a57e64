// Algorithms that look for one element. They are reductions over indices.
#pragma once

#include <thrust/detail/reduce.h>

namespace thrust {
namespace detail {

// Of two indices, the later wins only if its element is strictly better.
template <class In, class Less, bool Largest> struct better_index {
    In in;
    Less less;
    THRUST_ANYWHERE index operator()(index a, index b) {
        return (Largest ? less(in[a], in[b]) : less(in[b], in[a])) ? b : a;
    }
};

template <class P, class In, class Less = less<value_of<In>>>
THRUST_ANYWHERE In min_element(P policy, In first, In last, Less less = Less()) {
    return first + detail::fold(policy, last - first, indices(), index(0), better_index<In, Less, false>{first, less});
}
template <class P, class In, class Less = less<value_of<In>>>
THRUST_ANYWHERE In max_element(P policy, In first, In last, Less less = Less()) {
    return first + detail::fold(policy, last - first, indices(), index(0), better_index<In, Less, true>{first, less});
}
template <class P, class In, class Less = less<value_of<In>>>
THRUST_ANYWHERE pair<In, In> minmax_element(P policy, In first, In last, Less less = Less()) {
    return {detail::min_element(policy, first, last, less), detail::max_element(policy, first, last, less)};
}

template <class Mask> struct index_if_true {
    Mask mask;
    index otherwise;
    THRUST_ANYWHERE index operator[](index i) { return mask[i] ? i : otherwise; }
};

// The first index at which `mask` is true, or else `n`.
template <class P, class Mask> THRUST_ANYWHERE index find_true(P policy, index n, Mask mask) {
    if constexpr (P::is_parallel) {
        return detail::fold(policy, n, index_if_true<Mask>{mask, n}, n, minimum<index>());
    } else {
        index i = 0;
        while (i < n && !mask[i]) i++;
        return i;
    }
}

template <class P, class In, class T> THRUST_ANYWHERE In find(P policy, In first, In last, T value) {
    return first + detail::find_true(policy, last - first, detail::equals(first, value));
}
template <class P, class In, class Test> THRUST_ANYWHERE In find_if(P policy, In first, In last, Test test) {
    return first + detail::find_true(policy, last - first, detail::view(test, first));
}
template <class P, class In, class Test> THRUST_ANYWHERE In find_if_not(P policy, In first, In last, Test test) {
    return detail::find_if(policy, first, last, thrust::not_fn(test));
}
template <class P, class In, class Test> THRUST_ANYWHERE bool all_of(P policy, In first, In last, Test test) {
    return detail::find_if_not(policy, first, last, test) == last;
}
template <class P, class In, class Test> THRUST_ANYWHERE bool any_of(P policy, In first, In last, Test test) {
    return detail::find_if(policy, first, last, test) != last;
}
template <class P, class In, class Test> THRUST_ANYWHERE bool none_of(P policy, In first, In last, Test test) {
    return !detail::any_of(policy, first, last, test);
}
template <class P, class In, class Test> THRUST_ANYWHERE In partition_point(P policy, In first, In last, Test test) {
    return detail::find_if_not(policy, first, last, test);
}
template <class P, class In, class Test> THRUST_ANYWHERE bool is_partitioned(P policy, In first, In last, Test test) {
    return detail::none_of(policy, detail::find_if_not(policy, first, last, test), last, test);
}

template <class P, class A, class B, class Equal = equal_to<>>
THRUST_ANYWHERE pair<A, B> mismatch(P policy, A first, A last, B second, Equal equal = Equal()) {
    const index at = detail::find_true(policy, last - first, detail::view(thrust::not_fn(equal), first, second));
    return {first + at, second + at};
}
template <class P, class A, class B, class Equal = equal_to<>>
THRUST_ANYWHERE bool equal(P policy, A first, A last, B second, Equal equal = Equal()) {
    return detail::mismatch(policy, first, last, second, equal).first == last;
}

template <class P, class In, class Less = less<value_of<In>>>
THRUST_ANYWHERE In is_sorted_until(P policy, In first, In last, Less less = Less()) {
    if (first == last) return last;
    return first + 1 + detail::find_true(policy, last - first - 1, detail::view(less, first + 1, first));
}
template <class P, class In, class Less = less<value_of<In>>>
THRUST_ANYWHERE bool is_sorted(P policy, In first, In last, Less less = Less()) {
    return detail::is_sorted_until(policy, first, last, less) == last;
}

}  // namespace detail

THRUST_ALGORITHM(min_element) THRUST_ALGORITHM(max_element) THRUST_ALGORITHM(minmax_element)
THRUST_ALGORITHM(find) THRUST_ALGORITHM(find_if) THRUST_ALGORITHM(find_if_not)
THRUST_ALGORITHM(all_of) THRUST_ALGORITHM(any_of) THRUST_ALGORITHM(none_of)
THRUST_ALGORITHM(partition_point) THRUST_ALGORITHM(is_partitioned) THRUST_ALGORITHM(mismatch) THRUST_ALGORITHM(equal)
THRUST_ALGORITHM(is_sorted_until) THRUST_ALGORITHM(is_sorted)

}  // namespace thrust
