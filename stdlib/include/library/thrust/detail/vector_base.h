// A vector whose elements move as bytes, through the runtime's copies. It launches no kernel, so it also works in a
// file that is not CUDA. `Memory` says where the elements are.
#pragma once

#include <thrust/detail/copy.h>

namespace thrust {
namespace detail {

template <class T> void fill_bytes(T *first, size_t n, const T &value) {
    if (n > 0) detail::copy_bytes(first, std::addressof(value), sizeof(T));
    for (size_t done = 1; done < n; done *= 2)
        detail::copy_bytes(first + done, first, std::min(done, n - done) * sizeof(T));
}

template <class It> using if_iterator = typename std::iterator_traits<It>::iterator_category;

template <class T, class Memory> class vector_base {
    T *elements = nullptr;
    size_t count = 0, room = 0;

public:
    typedef T value_type;
    typedef size_t size_type;
    typedef index difference_type;
    typedef typename Memory::template pointer<T> pointer, iterator;
    typedef typename Memory::template pointer<const T> const_pointer, const_iterator;
    typedef thrust::reverse_iterator<iterator> reverse_iterator;
    typedef thrust::reverse_iterator<const_iterator> const_reverse_iterator;
    typedef reference_of<iterator> reference;
    typedef reference_of<const_iterator> const_reference;

    vector_base() {}
    explicit vector_base(size_t n) { resize(n); }
    vector_base(size_t n, const T &value) { resize(n, value); }
    template <class It, class = if_iterator<It>> vector_base(It first, It last) { assign(first, last); }
    vector_base(std::initializer_list<T> list) { assign(list.begin(), list.end()); }
    vector_base(const vector_base &other) { assign(other.begin(), other.end()); }
    vector_base(vector_base &&other) noexcept { swap(other); }
    template <class U, class M> vector_base(const vector_base<U, M> &other) { assign(other.begin(), other.end()); }
    template <class U, class A> vector_base(const std::vector<U, A> &other) { assign(other.begin(), other.end()); }
    ~vector_base() { Memory::release(elements); }

    // Assignment keeps the allocation if it is large enough, since programs hold on to raw pointers.
    vector_base &operator=(const vector_base &other) { return this == &other ? *this : take(other); }
    vector_base &operator=(vector_base &&other) noexcept { return swap(other), other.clear(), *this; }
    vector_base &operator=(std::initializer_list<T> list) { return take(list); }
    template <class U, class M> vector_base &operator=(const vector_base<U, M> &other) { return take(other); }
    template <class U, class A> vector_base &operator=(const std::vector<U, A> &other) { return take(other); }

    size_t size() const { return count; }
    size_t capacity() const { return room; }
    size_t max_size() const { return PTRDIFF_MAX / sizeof(T); }
    bool empty() const { return count == 0; }

    pointer data() { return pointer(elements); }
    iterator begin() { return data(); }
    iterator end() { return data() + count; }
    reverse_iterator rbegin() { return reverse_iterator(end()); }
    reverse_iterator rend() { return reverse_iterator(begin()); }
    reference operator[](size_t i) { return data()[i]; }
    reference front() { return data()[0]; }
    reference back() { return data()[count - 1]; }

    const_pointer data() const { return const_pointer(elements); }
    const_iterator begin() const { return data(); }
    const_iterator end() const { return data() + count; }
    const_iterator cbegin() const { return begin(); }
    const_iterator cend() const { return end(); }
    const_reverse_iterator rbegin() const { return const_reverse_iterator(end()); }
    const_reverse_iterator rend() const { return const_reverse_iterator(begin()); }
    const_reverse_iterator crbegin() const { return rbegin(); }
    const_reverse_iterator crend() const { return rend(); }
    const_reference operator[](size_t i) const { return data()[i]; }
    const_reference front() const { return data()[0]; }
    const_reference back() const { return data()[count - 1]; }

    void reserve(size_t n) { if (n > room) reallocate(n); }
    void shrink_to_fit() { if (count < room) reallocate(count); }
    void clear() { count = 0; }
    void pop_back() { count--; }
    void push_back(const T &value) { insert(end(), value); }
    void resize(size_t n, const T &value = T()) {
        if (n > count) insert(end(), n - count, value);
        count = n;
    }
    void assign(size_t n, const T &value) { clear(), resize(n, value); }
    template <class It, class = if_iterator<It>> void assign(It first, It last) { clear(), insert(end(), first, last); }
    void swap(vector_base &other) noexcept {
        std::swap(elements, other.elements), std::swap(count, other.count), std::swap(room, other.room);
    }

    iterator insert(const_iterator at, const T &value) { return insert(at, 1, value); }
    iterator insert(const_iterator at, size_t n, T value) {
        iterator gap = open_gap(at - cbegin(), n);
        detail::fill_bytes(thrust::raw_pointer_cast(gap), n, value);
        return gap;
    }
    template <class It, class = if_iterator<It>> iterator insert(const_iterator at, It first, It last) {
        iterator gap = open_gap(at - cbegin(), thrust::distance(first, last));
        thrust::copy(first, last, gap);
        return gap;
    }
    iterator erase(const_iterator at) { return erase(at, at + 1); }
    iterator erase(const_iterator first, const_iterator last) {
        move_tail(last - cbegin(), first - cbegin());
        return begin() + (first - cbegin());
    }

private:
    template <class Range> vector_base &take(const Range &range) { return assign(range.begin(), range.end()), *this; }

    void reallocate(size_t n) {
        if (n > max_size()) throw std::length_error("a Thrust vector cannot be that long");
        T *fresh = (T *)Memory::allocate(n * sizeof(T));
        if (count > 0) detail::copy_bytes(fresh, elements, count * sizeof(T));
        Memory::release(elements);
        elements = fresh, room = n;
    }
    iterator open_gap(size_t at, size_t n) {
        if (n > room - count) reallocate(std::max(count + n, 2 * room));
        move_tail(at, at + n);
        return begin() + at;
    }
    // The two ranges may overlap, which the runtime's copies do not allow.
    void move_tail(size_t from, size_t to) {
        if (from < count) {
            std::vector<char> tail((count - from) * sizeof(T));
            detail::copy_bytes(tail.data(), elements + from, tail.size());
            detail::copy_bytes(elements + to, tail.data(), tail.size());
        }
        count += to - from;
    }
};

}  // namespace detail
}  // namespace thrust
