// Prefix sums. The totals of small pieces are scanned first, and then each thread scans its piece, starting from the
// total of all before it. A thread reads only its own piece, so the output may be the input.
#pragma once

#include <thrust/detail/reduce.h>

namespace thrust {
namespace detail {

// Start values for `scan_body`: none, one that is left out of the output, or one that comes first in it.
struct no_start {};
template <class T, bool Exclusive> struct start_value { T value; };

template <class T, class View, class Out, class Op, class Start> struct scan_body {
    View view;
    Out out;
    Op op;
    Start start;
    index n, size;
    const T *totals;

    THRUST_ANYWHERE void operator()(index piece) {
        const index first = piece * size;
        scan(start, piece, first, thrust::min(first + size, n));
    }
    THRUST_ANYWHERE void scan(no_start, index piece, index first, index last) {
        T sum = view[first];
        if (piece > 0) sum = op(totals[piece - 1], sum);
        out[first] = sum;
        run<false>(sum, first + 1, last);
    }
    template <bool Exclusive>
    THRUST_ANYWHERE void scan(start_value<T, Exclusive> from, index piece, index first, index last) {
        if (piece > 0) from.value = op(from.value, totals[piece - 1]);
        run<Exclusive>(from.value, first, last);
    }
    template <bool Exclusive> THRUST_ANYWHERE void run(T sum, index first, index last) {
        for (index i = first; i < last; i++) {
            T next = op(sum, view[i]);
            out[i] = Exclusive ? sum : next;
            sum = next;
        }
    }
};

template <class T, class P, class View, class Out, class Op, class Start>
THRUST_ANYWHERE Out scan(P policy, index n, View view, Out out, Op op, Start start) {
    typedef scan_body<T, View, Out, Op, Start> Body;
    if (n <= 0) return out;
    if constexpr (P::is_parallel) {
        const index count = pieces(n, grain);
        buffer<T, P> totals(policy, count - 1);
        detail::assign(policy, count - 1, piece_totals<T, View, Op>{view, n, op}, totals.data);
        detail::scan<T>(policy, count - 1, totals.data, totals.data, op, no_start());
        for_each_index(policy, count, Body{view, out, op, start, n, grain, totals.data});
    } else {
        Body{view, out, op, start, n, n, nullptr}(0);
    }
    return out + n;
}

template <class P, class In, class Out, class Op = plus<>>
THRUST_ANYWHERE Out inclusive_scan(P policy, In first, In last, Out out, Op op = Op()) {
    return detail::scan<value_of<In>>(policy, last - first, first, out, op, no_start());
}
template <class P, class In, class Out, class T, class Op>
THRUST_ANYWHERE Out inclusive_scan(P policy, In first, In last, Out out, T start, Op op) {
    return detail::scan<T>(policy, last - first, first, out, op, start_value<T, false>{start});
}
template <class P, class In, class Out, class T = value_of<In>, class Op = plus<>>
THRUST_ANYWHERE Out exclusive_scan(P policy, In first, In last, Out out, T start = T(), Op op = Op()) {
    return detail::scan<T>(policy, last - first, first, out, op, start_value<T, true>{start});
}
template <class P, class In, class Out, class F, class Op>
THRUST_ANYWHERE Out transform_inclusive_scan(P policy, In first, In last, Out out, F function, Op op) {
    typedef typename result_of<F, In, use_default>::type T;
    return detail::scan<T>(policy, last - first, detail::view(function, first), out, op, no_start());
}
template <class P, class In, class Out, class F, class T, class Op>
THRUST_ANYWHERE Out transform_exclusive_scan(P policy, In first, In last, Out out, F function, T start, Op op) {
    return detail::scan<T>(policy, last - first, detail::view(function, first), out, op, start_value<T, true>{start});
}

// The view of whether each key starts a run of equal keys.
template <class Keys, class Equal> struct run_starts {
    Keys keys;
    Equal equal;
    THRUST_ANYWHERE bool operator[](index i) { return i == 0 || !equal(keys[i - 1], keys[i]); }
};

// A scan by key is an ordinary scan of values that know whether a run starts at them.
template <class T> struct flagged {
    T value;
    bool starts;
};
template <class T, class Op> struct within_runs {
    Op op;
    THRUST_ANYWHERE flagged<T> operator()(flagged<T> a, flagged<T> b) {
        return b.starts ? b : flagged<T>{T(op(a.value, b.value)), a.starts};
    }
};
template <class T> struct with_flag {
    THRUST_ANYWHERE flagged<T> operator()(const T &value, bool starts) { return {value, starts}; }
};
template <class T> struct without_flag {
    THRUST_ANYWHERE T operator()(const flagged<T> &element) { return element.value; }
};
// Each run moved up by one place, with `start` in front.
template <class T, class Values, class Starts> struct shifted_runs {
    Values values;
    Starts starts;
    T start;
    THRUST_ANYWHERE flagged<T> operator[](index i) {
        return starts[i] ? flagged<T>{start, true} : flagged<T>{T(values[i - 1]), false};
    }
};

template <class T, class P, class View, class Out, class Op>
THRUST_ANYWHERE Out scan_runs(P policy, index n, View view, Out out, Op op) {
    buffer<flagged<T>, P> sums(policy, n);
    detail::scan<flagged<T>>(policy, n, view, sums.data, within_runs<T, Op>{op}, no_start());
    return detail::assign(policy, n, detail::view(without_flag<T>(), sums.data), out);
}

template <class P, class Keys, class Values, class Out, class Equal = equal_to<>, class Op = plus<>>
THRUST_ANYWHERE Out inclusive_scan_by_key(P policy, Keys first, Keys last, Values values, Out out,
                                          Equal equal = Equal(), Op op = Op()) {
    typedef value_of<Values> T;
    auto elements = detail::view(with_flag<T>(), values, run_starts<Keys, Equal>{first, equal});
    return detail::scan_runs<T>(policy, last - first, elements, out, op);
}
template <class P, class Keys, class Values, class Out, class T = value_of<Values>, class Equal = equal_to<>,
          class Op = plus<>>
THRUST_ANYWHERE Out exclusive_scan_by_key(P policy, Keys first, Keys last, Values values, Out out, T start = T(),
                                          Equal equal = Equal(), Op op = Op()) {
    shifted_runs<T, Values, run_starts<Keys, Equal>> elements = {values, {first, equal}, start};
    return detail::scan_runs<T>(policy, last - first, elements, out, op);
}

template <class P, class In, class Out, class Op = minus<value_of<In>>>
THRUST_ANYWHERE Out adjacent_difference(P policy, In first, In last, Out out, Op op = Op()) {
    const index n = last - first;
    if (n <= 0) return out;
    buffer<value_of<In>, P> in(policy, n);  // The output may be the input.
    detail::assign(policy, n, first, in.data);
    Out second = detail::assign(policy, 1, in.data, out);
    return detail::assign(policy, n - 1, detail::view(op, in.data + 1, in.data), second);
}

}  // namespace detail

THRUST_ALGORITHM(inclusive_scan) THRUST_ALGORITHM(exclusive_scan) THRUST_ALGORITHM(adjacent_difference)
THRUST_ALGORITHM(transform_inclusive_scan) THRUST_ALGORITHM(transform_exclusive_scan)
THRUST_ALGORITHM(inclusive_scan_by_key) THRUST_ALGORITHM(exclusive_scan_by_key)

}  // namespace thrust
