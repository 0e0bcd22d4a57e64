// The ways to combine two values in a reduction or a scan. `less` and `greater` give a value, not a truth.
#pragma once

namespace cooperative_groups {

#define MC_OPERATOR(name, value) \
    template <class T> struct name { __device__ T operator()(T a, T b) const { return value; } };
MC_OPERATOR(plus, a + b)
MC_OPERATOR(less, b < a ? b : a)
MC_OPERATOR(greater, a < b ? b : a)
MC_OPERATOR(bit_and, a & b)
MC_OPERATOR(bit_or, a | b)
MC_OPERATOR(bit_xor, a ^ b)
#undef MC_OPERATOR

namespace detail {

// `value` as the type that `op` gives.
template <class T> __device__ T as_value(T value) { return value; }
template <class T> __device__ T any_value();
template <class T, class Op> using combined = decltype(as_value(any_value<Op>()(any_value<T>(), any_value<T>())));

// `target = op(target, value)` on a `cuda::atomic` or `cuda::atomic_ref`. Gives the old value.
template <class Atomic, class T, class Op> __device__ T update(Atomic &target, T value, Op op) {
    T old = target.load();
    while (!target.compare_exchange_strong(old, op(old, value))) {}
    return old;
}

}
}
