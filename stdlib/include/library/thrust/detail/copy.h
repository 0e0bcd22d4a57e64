// `copy`, the one algorithm that may have one range on the host and the other on the device.
#pragma once

#include <thrust/detail/execution.h>

namespace thrust {
namespace detail {

#ifdef __MINICUDA_DEVICE__

template <class In, class Out> __device__ Out copy(sequential policy, In first, In last, Out out) {
    return detail::assign(policy, last - first, first, out);
}

#else

// The address of an iterator's element, if the next ones follow it in memory.
template <class T> T *address_of(T *it, int) { return it; }
template <class T, bool M> T *address_of(device_ptr<T, M> it, int) { return it.get(); }
template <class It, class T = value_of<It>,
          class = std::enable_if_t<!is_same<T, bool>::value && !std::is_void<T>::value>>
auto address_of(It it, long) -> std::enable_if_t<is_same<It, typename std::vector<T>::iterator>::value ||
                                                     is_same<It, typename std::vector<T>::const_iterator>::value,
                                                 decltype(&*it)> {
    return &*it;
}
template <class It> void address_of(It, ...) {}

template <class It> using element_in_memory = std::remove_pointer_t<decltype(detail::address_of(some<It>(), 0))>;
template <class In, class Out>
constexpr bool copies_as_bytes = !std::is_void<element_in_memory<Out>>::value &&
                                 is_same<std::remove_const_t<element_in_memory<In>>, element_in_memory<Out>>::value;

template <class In, class Out> Out copy(sequential, In first, In last, Out out) {
    for (; first != last; ++first, ++out) *out = *first;
    return out;
}

template <class In, class Out> Out copy(parallel policy, In first, In last, Out out) {
    const index n = thrust::distance(first, last);
    if constexpr (copies_as_bytes<In, Out>) {
        if (n <= 0) return out;
        const size_t bytes = n * sizeof(value_of<In>);
        detail::copy_bytes(detail::address_of(out, 0), detail::address_of(first, 0), bytes, policy.stream);
        return out + n;
    } else {
        return detail::assign(policy, n, first, out);
    }
}

// A range that is not an array of the right type is made into one, on its own side, so that its bytes can cross.
template <class In, class Out> Out copy_to_device(In first, In last, Out out) {
    typedef value_of<Out> T;
    const index n = thrust::distance(first, last);
    if constexpr (copies_as_bytes<In, Out>) {
        return detail::copy(device, first, last, out);
    } else if constexpr (!copies_as_bytes<In, T *>) {
        buffer<T, sequential> array(seq, n);
        return detail::copy_to_device(array.data, detail::copy(seq, first, last, array.data), out);
    } else {
        buffer<T, parallel> array(device, n);
        detail::copy(device, first, last, array.data);
        return detail::assign(device, n, array.data, out);
    }
}

template <class In, class Out> Out copy_to_host(In first, In last, Out out) {
    typedef value_of<In> T;
    if constexpr (copies_as_bytes<In, Out>) {
        return detail::copy(device, first, last, out);
    } else if constexpr (!copies_as_bytes<In, T *>) {
        buffer<T, parallel> array(device, last - first);
        return detail::copy_to_host(array.data, detail::assign(device, last - first, first, array.data), out);
    } else {
        buffer<T, sequential> array(seq, last - first);
        return detail::copy(seq, array.data, detail::copy(device, first, last, array.data), out);
    }
}

#endif

}  // namespace detail

template <class Policy, class In, class Out> THRUST_ANYWHERE Out copy(Policy policy, In first, In last, Out out) {
    return detail::copy(policy, first, last, out);
}
template <class In, class Out> THRUST_ANYWHERE Out copy(In first, In last, Out out) {
#ifndef __MINICUDA_DEVICE__
    constexpr int from = detail::place_of<In>::value, to = detail::place_of<Out>::value;
    if constexpr (from == detail::in_host && to >= detail::in_device) return detail::copy_to_device(first, last, out);
    else if constexpr (from >= detail::in_device && to == detail::in_host) return detail::copy_to_host(first, last, out);
    else
#endif
        return detail::copy(detail::policy_for<In, Out>(), first, last, out);
}
template <class Policy, class In, class N, class Out> THRUST_ANYWHERE Out copy_n(Policy policy, In first, N n, Out out) {
    return thrust::copy(policy, first, first + n, out);
}
template <class In, class N, class Out> THRUST_ANYWHERE Out copy_n(In first, N n, Out out) {
    return thrust::copy(first, first + n, out);
}

}  // namespace thrust
