// Merging, and a stable merge sort. A thread finds by binary search which inputs make its piece of the output, so even
// the last merge of a sort is shared among all threads.
#pragma once

#include <thrust/detail/copy.h>
#include <thrust/detail/transform.h>
#ifndef __MINICUDA_DEVICE__
#include <thrust/detail/number_sort.h>
#endif

namespace thrust {
namespace detail {

// Writes elements `first` to `last` of the merge of `a` and `b`. Among equals, those of `a` come first.
template <class A, class B, class Out, class Less>
THRUST_ANYWHERE void merge_piece(A a, index a_size, B b, index b_size, Out out, index first, index last, Less &less) {
    index i = thrust::max(index(0), first - b_size);
    for (index high = thrust::min(first, a_size); i < high;) {
        const index middle = (i + high) >> 1;
        if (less(b[first - 1 - middle], a[middle])) high = middle;
        else i = middle + 1;
    }
    for (index to = first, j = first - i; to < last; to++) {
        if (i == a_size || (j < b_size && less(b[j], a[i]))) out[to] = b[j++];
        else out[to] = a[i++];
    }
}

template <class A, class B, class Out, class Less> struct merge_body {
    A a;
    B b;
    Out out;
    Less less;
    index a_size, b_size;

    THRUST_ANYWHERE void operator()(index piece) {
        const index first = piece * grain;
        detail::merge_piece(a, a_size, b, b_size, out, first, thrust::min(first + grain, a_size + b_size), less);
    }
};

template <class P, class A, class B, class Out, class Less = less<>>
THRUST_ANYWHERE Out merge(P policy, A a, A a_end, B b, B b_end, Out out, Less less = Less()) {
    const index a_size = a_end - a, b_size = b_end - b;
    for_each_index(policy, pieces(a_size + b_size, grain), merge_body<A, B, Out, Less>{a, b, out, less, a_size, b_size});
    return out + (a_size + b_size);
}

template <class It, class Less> struct insertion_sort_body {
    It it;
    Less less;
    index n;

    THRUST_ANYWHERE void operator()(index piece) {
        const index first = piece * grain, last = thrust::min(first + grain, n);
        for (index i = first + 1; i < last; i++) {
            value_of<It> moving = it[i];
            index to = i;
            for (; to > first; to--) {
                value_of<It> before = it[to - 1];
                if (!less(moving, before)) break;
                it[to] = before;
            }
            it[to] = moving;
        }
    }
};

// Merges each two neighbouring runs of `run` elements, which is a power of two.
template <class T, class Less> struct merge_runs_body {
    T *from, *to;
    Less less;
    index n, run;

    THRUST_ANYWHERE void operator()(index piece) {
        const index first = piece * grain, a = first & -(2 * run);
        const index b = thrust::min(a + run, n), end = thrust::min(b + run, n);
        const index last = thrust::min(first + grain, n);
        detail::merge_piece(from + a, b - a, from + b, end - b, to + a, first - a, last - a, less);
    }
};

template <class P, class It, class Less> THRUST_ANYWHERE void merge_sort(P policy, It first, index n, Less less) {
    typedef value_of<It> T;
    for_each_index(policy, pieces(n, grain), insertion_sort_body<It, Less>{first, less, n});
    if (n <= grain) return;
    buffer<T, P> both(policy, 2 * n);
    T *from = both.data, *to = detail::assign(policy, n, first, from);
    for (index run = grain; run < n; run *= 2) {
        for_each_index(policy, pieces(n, grain), merge_runs_body<T, Less>{from, to, less, n, run});
        thrust::swap(from, to);
    }
    detail::assign(policy, n, from, first);
}

template <class P, class It, class Less = less<value_of<It>>>
THRUST_ANYWHERE void sort(P policy, It first, It last, Less less = Less()) {
#ifndef __MINICUDA_DEVICE__
    if constexpr (P::is_parallel && sorts_as_numbers<It, Less>)
        detail::sort_numbers(policy, first, last - first, (char *)nullptr, less);
    else
#endif
        detail::merge_sort(policy, first, last - first, less);
}

template <class Less> struct by_key {
    Less less;
    template <class A, class B> THRUST_ANYWHERE bool operator()(const A &a, const B &b) {
        return less(a.cells.head, b.cells.head);
    }
};

template <class P, class Keys, class Values, class Less = less<value_of<Keys>>>
THRUST_ANYWHERE void sort_by_key(P policy, Keys first, Keys last, Values values, Less less = Less()) {
#ifndef __MINICUDA_DEVICE__
    if constexpr (P::is_parallel && sorts_as_numbers<Keys, Less> && copies_as_bytes<Values, Values>)
        detail::sort_numbers(policy, first, last - first, values, less);
    else
#endif
        detail::merge_sort(policy, thrust::make_zip_iterator(first, values), last - first, by_key<Less>{less});
}

template <class P, class A, class B, class ValuesA, class ValuesB, class KeysOut, class Out, class Less = less<>>
THRUST_ANYWHERE pair<KeysOut, Out> merge_by_key(P policy, A a, A a_end, B b, B b_end, ValuesA a_values, ValuesB b_values,
                                                KeysOut keys_out, Out out, Less less = Less()) {
    auto left = thrust::make_zip_iterator(a, a_values);
    auto right = thrust::make_zip_iterator(b, b_values);
    auto merged = thrust::make_zip_iterator(keys_out, out);
    const index n =
        detail::merge(policy, left, left + (a_end - a), right, right + (b_end - b), merged, by_key<Less>{less}) - merged;
    return {keys_out + n, out + n};
}

}  // namespace detail

THRUST_ALGORITHM(merge) THRUST_ALGORITHM(merge_by_key) THRUST_ALGORITHM(sort) THRUST_ALGORITHM(sort_by_key)
THRUST_SYNONYM(stable_sort, sort) THRUST_SYNONYM(stable_sort_by_key, sort_by_key)

}  // namespace thrust
