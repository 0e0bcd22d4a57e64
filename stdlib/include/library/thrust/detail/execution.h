// Where algorithms run. A policy offers three things: a loop over indices, temporary memory, and a way to fetch one
// result. A loop's body is a struct, so that it can be a kernel's argument, and holds *views*: anything with `[]`.
#pragma once

#include <thrust/detail/functional.h>
#include <thrust/detail/iterators.h>

namespace thrust {
namespace detail {

// One index after another, in the calling thread, which may be a kernel's.
struct sequential {
    static constexpr bool is_parallel = false;
};

template <class Body> THRUST_ANYWHERE void for_each_index(sequential, index n, Body body) {
    for (index i = 0; i < n; i++) body(i);
}

template <class T, class View> THRUST_ANYWHERE T first_of(sequential, View view) { return view[0]; }

template <class Out, class View> struct assign_body {
    Out out;
    View view;
    THRUST_ANYWHERE void operator()(index i) { out[i] = view[i]; }
};

template <class Policy, class View, class Out> THRUST_ANYWHERE Out assign(Policy policy, index n, View view, Out out) {
    for_each_index(policy, n, assign_body<Out, View>{out, view});
    return out + n;
}

#ifdef __CUDACC__
template <class Body> __global__ void for_each_kernel(Body body, index n) {
    index i = index(blockIdx.x) * blockDim.x + threadIdx.x;
    if (i < n) {
        Body own = body;
        own(i);
    }
}
#endif

#ifdef __MINICUDA_DEVICE__

// Inside a kernel, every policy is sequential.
typedef sequential parallel;

template <class T, class Policy> struct buffer {
    T *data;
    __device__ buffer(Policy, index n) : data((T *)::malloc(n * sizeof(T))) {
        if (n > 0 && !data) {
            printf("Thrust: the device's heap is full; raise cudaLimitMallocHeapSize\n");
            __trap();
        }
    }
    __device__ ~buffer() { ::free(data); }
};

#else

// A kernel with a thread for each index.
struct parallel {
    static constexpr bool is_parallel = true;
    cudaStream_t stream = 0;
    bool waits = true;

    constexpr parallel on(cudaStream_t other) const { return {other, waits}; }
};

template <class Body> void for_each_index(parallel policy, index n, Body body) {
#ifdef __CUDACC__
    const index threads = 256;
    if (n <= 0) return;
    for_each_kernel<Body><<<unsigned((n + threads - 1) / threads), unsigned(threads), 0, policy.stream>>>(body, n);
    if (policy.waits) detail::check(cudaStreamSynchronize(policy.stream), "a Thrust algorithm failed");
#else
    static_assert(sizeof(Body) == 0, "Thrust algorithms on the device must be in a .cu file");
#endif
}

template <class T, class Policy> struct buffer {
    static constexpr bool constructs = !Policy::is_parallel && std::is_default_constructible<T>::value;
    T *data;

    buffer(const buffer &) = delete;
    buffer(Policy, index n) {
        if constexpr (Policy::is_parallel) data = thrust::device_malloc<T>(n).get();
        else if constexpr (constructs) data = new T[n];
        else data = (T *)::operator new(n * sizeof(T));
    }
    ~buffer() {
        if constexpr (Policy::is_parallel) cudaFree(data);
        else if constexpr (constructs) delete[] data;
        else ::operator delete(data);
    }
};

template <class T, class View> T first_of(parallel policy, View view) {
    buffer<T, parallel> result(policy, 1);
    detail::assign(policy, 1, view, result.data);
    return detail::load(result.data, policy.stream);
}

// Lets an iterator such as `std::back_inserter` stand in for an array that is written in order.
template <class Out> struct appender {
    Out out;
    Out &operator[](index) { return out; }
    appender operator+(index) const { return *this; }
    operator Out() const { return out; }
};

// An argument as the algorithms want it.
template <class T, class = void> struct prepared { static T from(const T &value) { return value; } };
template <class T> struct prepared<device_reference<T>> {
    static std::remove_const_t<T> from(device_reference<T> reference) { return reference; }
};
template <class T>
struct prepared<T, std::enable_if_t<is_same<typename T::iterator_category, std::output_iterator_tag>::value>> {
    static appender<T> from(T out) { return {out}; }
};

#endif

template <class T> struct is_policy {
    static constexpr bool value = is_same<T, sequential>::value || is_same<T, parallel>::value;
};

// With no policy, an algorithm runs on the device, unless all the memory that it is given is the host's.
template <class... Arguments>
using policy_for = typename choose<place_of<Arguments...>::value == in_host, sequential, parallel>::type;

// How many neighbouring elements one thread of a parallel algorithm takes.
constexpr index grain = 32;

THRUST_ANYWHERE inline index pieces(index n, index size) { return (n + size - 1) / size; }

// The views `function(a[i])` and `function(a[i], b[i])`.
template <class Function, class A> struct mapped {
    Function function;
    A a;
    THRUST_ANYWHERE auto operator[](index i) { return function(a[i]); }
};
template <class Function, class A, class B> struct combined {
    Function function;
    A a;
    B b;
    THRUST_ANYWHERE auto operator[](index i) { return function(a[i], b[i]); }
};

template <class F, class A> THRUST_ANYWHERE mapped<F, A> view(F function, A a) { return {function, a}; }
template <class F, class A, class B> THRUST_ANYWHERE combined<F, A, B> view(F function, A a, B b) {
    return {function, a, b};
}
template <class T> THRUST_ANYWHERE constant_iterator<T> always(T value) { return constant_iterator<T>(value); }
template <class A, class T> THRUST_ANYWHERE auto equals(A a, T value) {
    return detail::view(equal_to<>(), a, detail::always(value));
}
THRUST_ANYWHERE inline counting_iterator<index> indices() { return counting_iterator<index>(0); }

}  // namespace detail

constexpr detail::sequential seq = {}, host = {};
constexpr detail::parallel device = {};

namespace cuda {
constexpr detail::parallel par = {};
#ifndef __MINICUDA_DEVICE__
constexpr detail::parallel par_nosync = {0, false};
#endif
}  // namespace cuda

}  // namespace thrust

#ifdef __MINICUDA_DEVICE__
#define THRUST_PREPARED(Type, argument) argument
#else
#define THRUST_PREPARED(Type, argument) detail::prepared<Type>::from(argument)
#endif

// Makes `detail::name`, whose first parameter is a policy, public as `thrust::name`, where the policy is optional.
#define THRUST_ALGORITHM(name)                                                                              \
    template <class First, class... Rest> THRUST_ANYWHERE auto name(First first, Rest... rest) {            \
        if constexpr (detail::is_policy<First>::value) return detail::name(first, THRUST_PREPARED(Rest, rest)...); \
        else return detail::name(detail::policy_for<First, Rest...>(), first, THRUST_PREPARED(Rest, rest)...); \
    }

#define THRUST_SYNONYM(name, meaning) \
    template <class... Arguments> THRUST_ANYWHERE auto name(Arguments... all) { return thrust::meaning(all...); }
