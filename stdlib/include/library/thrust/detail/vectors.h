// The three vectors: on the host, on the device, and in managed memory. Each can be made from, assigned from and
// compared with the others and `std::vector`.
#pragma once

#include <thrust/detail/vector_base.h>

namespace thrust {
namespace detail {

struct host_memory {
    template <class T> using pointer = T *;
    static void *allocate(size_t bytes) { return ::operator new(bytes); }
    static void release(void *address) { ::operator delete(address); }
};

template <bool Managed> struct device_memory {
    template <class T> using pointer = device_ptr<T, Managed>;
    static void *allocate(size_t bytes) {
        void *address = nullptr;
        if (bytes == 0) return address;
        check(Managed ? cudaMallocManaged(&address, bytes) : cudaMalloc(&address, bytes), "Thrust could not allocate");
        return address;
    }
    static void release(void *address) { if (address) cudaFree(address); }
};

// `std::vector<bool>` packs its elements into bits, and Thrust's vectors do not.
template <class T, class Allocator>
using host_base = std::conditional_t<is_same<T, bool>::value, vector_base<T, host_memory>, std::vector<T, Allocator>>;

template <class A, class B> bool same_elements(const A &a, const B &b) {
    typedef vector_base<typename A::value_type, host_memory> Left;
    typedef vector_base<typename B::value_type, host_memory> Right;
    if (a.size() != b.size()) return false;
    const Left left(a);
    return std::equal(left.begin(), left.end(), Right(b).begin());
}

#define THRUST_EQUALITY(Left, Right)                                                                                 \
    template <class T, class U, class M, class N> bool operator==(const Left<T, M> &a, const Right<U, N> &b) {       \
        return detail::same_elements(a, b);                                                                          \
    }                                                                                                                \
    template <class T, class U, class M, class N> bool operator!=(const Left<T, M> &a, const Right<U, N> &b) {       \
        return !detail::same_elements(a, b);                                                                         \
    }
THRUST_EQUALITY(vector_base, vector_base)
THRUST_EQUALITY(vector_base, std::vector)
THRUST_EQUALITY(std::vector, vector_base)
#undef THRUST_EQUALITY

}  // namespace detail

template <class T, class Allocator = std::allocator<T>> class host_vector : public detail::host_base<T, Allocator> {
    typedef detail::host_base<T, Allocator> base;

public:
    host_vector() {}
    explicit host_vector(size_t n) : base(n) {}
    host_vector(size_t n, const T &value) : base(n, value) {}
    host_vector(std::initializer_list<T> list) : base(list) {}
    template <class It, class = detail::if_iterator<It>> host_vector(It first, It last) { assign(first, last); }
    template <class U, class A> host_vector(const std::vector<U, A> &other) { *this = other; }
    template <class U, class M> host_vector(const detail::vector_base<U, M> &other) { *this = other; }

    template <class U, class A> host_vector &operator=(const std::vector<U, A> &other) {
        return assign(other.begin(), other.end()), *this;
    }
    template <class U, class M> host_vector &operator=(const detail::vector_base<U, M> &other) {
        return assign(other.begin(), other.end()), *this;
    }

    void assign(size_t n, const T &value) { base::assign(n, value); }
    template <class It, class = detail::if_iterator<It>> void assign(It first, It last) {
        if constexpr (detail::place_of<It>::value < detail::in_device) {
            base::assign(first, last);
        } else {
            detail::buffer<T, detail::sequential> array(seq, last - first);
            base::assign(array.data, thrust::copy(first, last, array.data));
        }
    }
};

#define THRUST_VECTOR(name, managed)                                                                \
    template <class T> class name : public detail::vector_base<T, detail::device_memory<managed>> { \
        typedef detail::vector_base<T, detail::device_memory<managed>> base;                        \
                                                                                                    \
    public:                                                                                         \
        using base::base;                                                                           \
        using base::operator=;                                                                      \
    };
THRUST_VECTOR(device_vector, false)
THRUST_VECTOR(universal_vector, true)
#undef THRUST_VECTOR

template <class T> void swap(device_vector<T> &a, device_vector<T> &b) { a.swap(b); }
template <class T, class A> void swap(host_vector<T, A> &a, host_vector<T, A> &b) { a.swap(b); }

template <class T> device_ptr<T> device_new(device_ptr<void> place, const T &value, size_t n = 1) {
    detail::fill_bytes((T *)place.get(), n, value);
    return device_ptr<T>(place.get());
}
template <class T> device_ptr<T> device_new(size_t n = 1) {
    return thrust::device_new(thrust::device_malloc<T>(n), T(), n);
}
template <class T> void device_delete(device_ptr<T> pointer, size_t = 1) {
    static_assert(std::is_trivially_destructible<T>::value, "minicuda's device_delete runs no destructors");
    thrust::device_free(pointer);
}

}  // namespace thrust
