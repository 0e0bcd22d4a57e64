// Operations on sorted ranges, which may repeat elements: the third 7 of one range pairs with the third 7 of the other.
#pragma once

#include <thrust/detail/binary_search.h>
#include <thrust/detail/select.h>
#include <thrust/detail/sort.h>

namespace thrust {
namespace detail {

// The view of whether each element of `a` has a partner in `b`.
template <class A, class B, class Less> struct has_partner {
    sorted_range<A, Less> a;
    sorted_range<B, Less> b;

    THRUST_ANYWHERE bool operator[](index i) {
        const value_of<A> value = a.it[i];
        return i - a.template rank<false>(value) < b.template rank<true>(value) - b.template rank<false>(value);
    }
};

template <class P, class A, class B, class Out, class Less = less<>>
THRUST_ANYWHERE Out set_intersection(P policy, A a, A a_end, B b, B b_end, Out out, Less less = Less()) {
    has_partner<A, B, Less> paired = {{a, a_end - a, less}, {b, b_end - b, less}};
    return detail::copy_if(policy, a, a_end, paired, out, identity<bool>());
}
template <class P, class A, class B, class Out, class Less = less<>>
THRUST_ANYWHERE Out set_difference(P policy, A a, A a_end, B b, B b_end, Out out, Less less = Less()) {
    has_partner<A, B, Less> paired = {{a, a_end - a, less}, {b, b_end - b, less}};
    return detail::copy_if(policy, a, a_end, paired, out, logical_not<bool>());
}
template <class P, class A, class B, class Out, class Less = less<>>
THRUST_ANYWHERE Out set_union(P policy, A a, A a_end, B b, B b_end, Out out, Less less = Less()) {
    buffer<value_of<B>, P> only_b(policy, b_end - b);
    value_of<B> *end = detail::set_difference(policy, b, b_end, a, a_end, only_b.data, less);
    return detail::merge(policy, a, a_end, only_b.data, end, out, less);
}
template <class P, class A, class B, class Out, class Less = less<>>
THRUST_ANYWHERE Out set_symmetric_difference(P policy, A a, A a_end, B b, B b_end, Out out, Less less = Less()) {
    buffer<value_of<A>, P> only_a(policy, a_end - a);
    buffer<value_of<B>, P> only_b(policy, b_end - b);
    return detail::merge(policy, only_a.data, detail::set_difference(policy, a, a_end, b, b_end, only_a.data, less),
                         only_b.data, detail::set_difference(policy, b, b_end, a, a_end, only_b.data, less), out, less);
}

}  // namespace detail

THRUST_ALGORITHM(set_intersection) THRUST_ALGORITHM(set_difference) THRUST_ALGORITHM(set_union)
THRUST_ALGORITHM(set_symmetric_difference)

}  // namespace thrust
