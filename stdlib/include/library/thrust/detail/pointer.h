// Pointers whose type says that they point to device memory. On the host, following one gives a `device_reference`,
// which copies the element each time it is read or written. In a kernel it gives an ordinary reference.
#pragma once

#include <thrust/detail/iterator_base.h>
#ifndef __MINICUDA_DEVICE__
#include <thrust/detail/errors.h>
#endif

namespace thrust {

template <class T> class device_reference;

namespace detail {
template <class T, bool Managed> struct reference_to {
#ifdef __MINICUDA_DEVICE__
    typedef T &type;
#else
    typedef std::conditional_t<Managed, T &, device_reference<T>> type;
#endif
};
template <bool Managed> struct reference_to<void, Managed> { typedef void type; };
template <bool Managed> struct reference_to<const void, Managed> { typedef void type; };
}  // namespace detail

template <class T, bool Managed = false>
struct device_ptr : detail::iterator_base<device_ptr<T, Managed>, T *, typename detail::plain<T>::type,
                                          typename detail::reference_to<T, Managed>::type, detail::in_device> {
    typedef T element_type;
    typedef typename detail::reference_to<T, Managed>::type reference;

    THRUST_ANYWHERE device_ptr() {}
    THRUST_ANYWHERE device_ptr(decltype(nullptr)) {}
    template <class U> THRUST_ANYWHERE explicit device_ptr(U *raw) { this->position = static_cast<T *>(raw); }
    template <class U, bool M, class = decltype(detail::some<T *&>() = detail::some<U *>())>
    THRUST_ANYWHERE device_ptr(const device_ptr<U, M> &other) {
        this->position = other.get();
    }

    THRUST_ANYWHERE T *get() const { return this->position; }
    THRUST_ANYWHERE T *operator->() const { return get(); }
    THRUST_ANYWHERE device_ptr base() const { return *this; }
    THRUST_ANYWHERE explicit operator bool() const { return get() != nullptr; }
    THRUST_ANYWHERE detail::index steps_from(const device_ptr &other) const {
        if constexpr (detail::is_same<reference, void>::value) return (const char *)get() - (const char *)other.get();
        else return get() - other.get();
    }
    THRUST_ANYWHERE reference operator[](detail::index i) const {
#ifndef __MINICUDA_DEVICE__
        if constexpr (!Managed) return reference(*this + i);
        else
#endif
            return get()[i];
    }
};

template <class T> using universal_ptr = device_ptr<T, true>;

template <class T> THRUST_ANYWHERE T *raw_pointer_cast(T *pointer) { return pointer; }
template <class T, bool M> THRUST_ANYWHERE T *raw_pointer_cast(device_ptr<T, M> pointer) { return pointer.get(); }
template <class T> THRUST_ANYWHERE T &raw_reference_cast(T &reference) { return reference; }
template <class T> THRUST_ANYWHERE device_ptr<T> device_pointer_cast(T *raw) { return device_ptr<T>(raw); }
template <class T> THRUST_ANYWHERE device_ptr<T> device_pointer_cast(device_ptr<T> pointer) { return pointer; }

#ifndef __MINICUDA_DEVICE__

template <class T> class device_reference {
    device_ptr<T> address;

public:
    typedef std::remove_const_t<T> value_type;

    explicit device_reference(device_ptr<T> pointer) : address(pointer) {}
    device_reference(const device_reference &) = default;
    template <class U, class = std::enable_if_t<std::is_same<const U, T>::value>>
    device_reference(const device_reference<U> &other) : address(&other) {}

    device_ptr<T> operator&() const { return address; }
    operator value_type() const { return detail::load<value_type>(address.get()); }
    const device_reference &operator=(const value_type &value) const {
        detail::copy_bytes(address.get(), std::addressof(value), sizeof(T));
        return *this;
    }
    const device_reference &operator=(const device_reference &other) const { return *this = value_type(other); }

#define THRUST_UPDATE(op)                                                       \
    template <class U> const device_reference &operator op(const U &x) const {  \
        value_type value = *this;                                               \
        value op x;                                                             \
        return *this = value;                                                   \
    }
    THRUST_UPDATE(+=) THRUST_UPDATE(-=) THRUST_UPDATE(*=) THRUST_UPDATE(/=) THRUST_UPDATE(%=)
    THRUST_UPDATE(&=) THRUST_UPDATE(|=) THRUST_UPDATE(^=) THRUST_UPDATE(<<=) THRUST_UPDATE(>>=)
#undef THRUST_UPDATE
    const device_reference &operator++() const { return *this += 1; }
    const device_reference &operator--() const { return *this -= 1; }
    value_type operator++(int) const { return replace(value_type(*this) + 1); }
    value_type operator--(int) const { return replace(value_type(*this) - 1); }
    void swap(device_reference other) const { other = replace(other); }

private:
    value_type replace(const value_type &value) const {
        value_type old = *this;
        *this = value;
        return old;
    }
};

template <class T> void swap(device_reference<T> a, device_reference<T> b) { a.swap(b); }
template <class T> std::ostream &operator<<(std::ostream &out, const device_reference<T> &reference) {
    return out << std::remove_const_t<T>(reference);
}
template <class T, bool M> std::ostream &operator<<(std::ostream &out, device_ptr<T, M> pointer) {
    return out << (const void *)pointer.get();
}

inline device_ptr<void> device_malloc(size_t bytes) {
    void *raw = nullptr;
    detail::check(cudaMalloc(&raw, bytes), "Thrust could not allocate");
    return device_ptr<void>(raw);
}
template <class T> device_ptr<T> device_malloc(size_t count) {
    if (count > SIZE_MAX / sizeof(T)) throw std::bad_alloc();
    return device_ptr<T>(device_malloc(count * sizeof(T)).get());
}
inline void device_free(device_ptr<void> pointer) { detail::check(cudaFree(pointer.get()), "Thrust could not free"); }

#endif

}  // namespace thrust
