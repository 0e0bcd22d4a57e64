// Algorithms that keep some elements and close the gaps. A scan of how many each piece keeps tells every thread where
// to write. All of them keep the elements' order.
#pragma once

#include <thrust/detail/scan.h>

namespace thrust {
namespace detail {

template <class View, class Mask, class Out> struct select_body {
    View view;
    Mask mask;
    Out out;
    index n;
    const index *kept;

    THRUST_ANYWHERE void operator()(index piece) {
        run(piece * grain, thrust::min((piece + 1) * grain, n), piece > 0 ? kept[piece - 1] : 0);
    }
    THRUST_ANYWHERE index run(index first, index last, index to) {
        for (index i = first; i < last; i++)
            if (mask[i]) out[to++] = view[i];
        return to;
    }
};

// Copies the elements at which `mask` is true, and returns how many there are.
template <class P, class View, class Mask, class Out>
THRUST_ANYWHERE index select(P policy, index n, View view, Mask mask, Out out) {
    typedef select_body<View, Mask, Out> Body;
    if constexpr (P::is_parallel) {
        if (n <= 0) return 0;
        const index count = pieces(n, grain);
        buffer<index, P> kept(policy, count);
        piece_totals<index, mapped<one_if_true, Mask>, plus<index>> counts = {{one_if_true(), mask}, n, plus<index>()};
        detail::assign(policy, count, counts, kept.data);
        detail::scan<index>(policy, count, kept.data, kept.data, plus<index>(), no_start());
        for_each_index(policy, count, Body{view, mask, out, n, kept.data});
        return detail::first_of<index>(policy, kept.data + count - 1);
    } else {
        return Body{view, mask, out, n, nullptr}.run(0, n, 0);
    }
}

template <class P, class It, class Mask> THRUST_ANYWHERE index select_in_place(P policy, index n, It first, Mask mask) {
    buffer<value_of<It>, P> kept(policy, n);
    const index count = detail::select(policy, n, first, mask, kept.data);
    detail::assign(policy, count, kept.data, first);
    return count;
}

template <class P, class In, class Stencil, class Out, class Test>
THRUST_ANYWHERE Out copy_if(P policy, In first, In last, Stencil stencil, Out out, Test test) {
    return out + detail::select(policy, last - first, first, detail::view(test, stencil), out);
}
template <class P, class In, class Out, class Test>
THRUST_ANYWHERE Out copy_if(P policy, In first, In last, Out out, Test test) {
    return detail::copy_if(policy, first, last, first, out, test);
}

template <class P, class In, class Stencil, class Out, class Test>
THRUST_ANYWHERE Out remove_copy_if(P policy, In first, In last, Stencil stencil, Out out, Test test) {
    return detail::copy_if(policy, first, last, stencil, out, thrust::not_fn(test));
}
template <class P, class In, class Out, class Test>
THRUST_ANYWHERE Out remove_copy_if(P policy, In first, In last, Out out, Test test) {
    return detail::remove_copy_if(policy, first, last, first, out, test);
}
template <class P, class In, class Out, class T>
THRUST_ANYWHERE Out remove_copy(P policy, In first, In last, Out out, T value) {
    return detail::copy_if(policy, first, last, detail::equals(first, value), out, logical_not<bool>());
}
template <class P, class It, class Stencil, class Test>
THRUST_ANYWHERE It remove_if(P policy, It first, It last, Stencil stencil, Test test) {
    return first + detail::select_in_place(policy, last - first, first, detail::view(thrust::not_fn(test), stencil));
}
template <class P, class It, class Test> THRUST_ANYWHERE It remove_if(P policy, It first, It last, Test test) {
    return detail::remove_if(policy, first, last, first, test);
}
template <class P, class It, class T> THRUST_ANYWHERE It remove(P policy, It first, It last, T value) {
    return detail::remove_if(policy, first, last, detail::equals(first, value), identity<bool>());
}

template <class P, class In, class Stencil, class Yes, class No, class Test>
THRUST_ANYWHERE pair<Yes, No> partition_copy(P policy, In first, In last, Stencil stencil, Yes yes, No no, Test test) {
    return {detail::copy_if(policy, first, last, stencil, yes, test),
            detail::remove_copy_if(policy, first, last, stencil, no, test)};
}
template <class P, class In, class Yes, class No, class Test>
THRUST_ANYWHERE pair<Yes, No> partition_copy(P policy, In first, In last, Yes yes, No no, Test test) {
    return detail::partition_copy(policy, first, last, first, yes, no, test);
}
template <class P, class It, class Stencil, class Test>
THRUST_ANYWHERE It partition(P policy, It first, It last, Stencil stencil, Test test) {
    buffer<value_of<It>, P> parts(policy, last - first);
    value_of<It> *middle = detail::copy_if(policy, first, last, stencil, parts.data, test);
    detail::remove_copy_if(policy, first, last, stencil, middle, test);
    detail::assign(policy, last - first, parts.data, first);
    return first + (middle - parts.data);
}
template <class P, class It, class Test> THRUST_ANYWHERE It partition(P policy, It first, It last, Test test) {
    return detail::partition(policy, first, last, first, test);
}

template <class P, class It, class Equal = equal_to<>>
THRUST_ANYWHERE It unique(P policy, It first, It last, Equal equal = Equal()) {
    return first + detail::select_in_place(policy, last - first, first, run_starts<It, Equal>{first, equal});
}
template <class P, class In, class Out, class Equal = equal_to<>>
THRUST_ANYWHERE Out unique_copy(P policy, In first, In last, Out out, Equal equal = Equal()) {
    return out + detail::select(policy, last - first, first, run_starts<In, Equal>{first, equal}, out);
}
template <class P, class In, class Equal = equal_to<>>
THRUST_ANYWHERE index unique_count(P policy, In first, In last, Equal equal = Equal()) {
    return detail::count_true(policy, last - first, run_starts<In, Equal>{first, equal});
}
template <class P, class Keys, class Values, class Equal = equal_to<>>
THRUST_ANYWHERE pair<Keys, Values> unique_by_key(P policy, Keys first, Keys last, Values values, Equal equal = Equal()) {
    detail::select_in_place(policy, last - first, values, run_starts<Keys, Equal>{first, equal});
    Keys end = detail::unique(policy, first, last, equal);
    return {end, values + (end - first)};
}
template <class P, class Keys, class Values, class KeysOut, class Out, class Equal = equal_to<>>
THRUST_ANYWHERE pair<KeysOut, Out> unique_by_key_copy(P policy, Keys first, Keys last, Values values, KeysOut keys_out,
                                                      Out out, Equal equal = Equal()) {
    const index count = detail::select(policy, last - first, values, run_starts<Keys, Equal>{first, equal}, out);
    return {detail::unique_copy(policy, first, last, keys_out, equal), out + count};
}

template <class Starts> struct run_ends {
    Starts starts;
    index n;
    THRUST_ANYWHERE bool operator[](index i) { return i + 1 == n || starts[i + 1]; }
};

// A run's total is the last element of its scan.
template <class P, class Keys, class Values, class KeysOut, class Out, class Equal = equal_to<>, class Op = plus<>>
THRUST_ANYWHERE pair<KeysOut, Out> reduce_by_key(P policy, Keys first, Keys last, Values values, KeysOut keys_out,
                                                 Out out, Equal equal = Equal(), Op op = Op()) {
    const index n = last - first;
    buffer<value_of<Values>, P> sums(policy, n);
    buffer<value_of<Keys>, P> keys(policy, n);  // Programs write the new keys over the old.
    detail::inclusive_scan_by_key(policy, first, last, values, sums.data, equal, op);
    const index count = detail::select(policy, n, sums.data, run_ends<run_starts<Keys, Equal>>{{first, equal}, n}, out);
    detail::unique_copy(policy, first, last, keys.data, equal);
    return {detail::assign(policy, count, keys.data, keys_out), out + count};
}

}  // namespace detail

THRUST_ALGORITHM(copy_if) THRUST_ALGORITHM(remove) THRUST_ALGORITHM(remove_if) THRUST_ALGORITHM(remove_copy)
THRUST_ALGORITHM(remove_copy_if) THRUST_ALGORITHM(partition) THRUST_ALGORITHM(partition_copy) THRUST_ALGORITHM(unique)
THRUST_ALGORITHM(unique_copy) THRUST_ALGORITHM(unique_count) THRUST_ALGORITHM(unique_by_key)
THRUST_ALGORITHM(unique_by_key_copy) THRUST_ALGORITHM(reduce_by_key)
THRUST_SYNONYM(stable_partition, partition) THRUST_SYNONYM(stable_partition_copy, partition_copy)

}  // namespace thrust
