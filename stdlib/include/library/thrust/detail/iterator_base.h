// What Thrust's iterators have in common, and what the algorithms ask of any iterator.
#pragma once

#include <thrust/detail/config.h>

namespace thrust {

struct use_default {};

#ifdef __MINICUDA_DEVICE__
template <class Iterator> struct iterator_traits {
    typedef typename Iterator::value_type value_type;
    typedef typename Iterator::reference reference;
    typedef detail::index difference_type;
};
template <class T> struct iterator_traits<T *> {
    typedef typename detail::plain<T>::type value_type;
    typedef T &reference;
    typedef detail::index difference_type;
};
#else
template <class Iterator> struct iterator_traits : std::iterator_traits<Iterator> {};
#endif

template <class It> struct iterator_value { typedef typename iterator_traits<It>::value_type type; };
template <class It> struct iterator_reference { typedef typename iterator_traits<It>::reference type; };
template <class It> struct iterator_difference { typedef typename iterator_traits<It>::difference_type type; };

template <class It> THRUST_ANYWHERE detail::index distance(It first, It last) {
#ifdef __MINICUDA_DEVICE__
    return last - first;
#else
    return std::distance(first, last);
#endif
}
template <class It, class N> THRUST_ANYWHERE void advance(It &it, N n) { it += n; }
template <class It> THRUST_ANYWHERE It next(It it, detail::index n = 1) { return it + n; }
template <class It> THRUST_ANYWHERE It prev(It it, detail::index n = 1) { return it - n; }

namespace detail {

template <class It> using value_of = typename iterator_traits<It>::value_type;
template <class It> using reference_of = typename iterator_traits<It>::reference;

// Where an iterator's elements are, as a set of bits. Counting iterators, and what is no iterator, have neither.
constexpr int in_host = 1, in_device = 2;

#ifdef __MINICUDA_DEVICE__
// Inside a kernel it makes no difference.
template <class... T> struct place_of { static constexpr int value = 0; };
#else
template <class T> constexpr auto place(int) -> decltype(+T::thrust_place) { return T::thrust_place; }
template <class T, class = typename std::iterator_traits<T>::iterator_category> constexpr int place(long) {
    return std::is_function<std::remove_pointer_t<T>>::value ? 0 : in_host;
}
template <class T> constexpr int place(...) { return 0; }
template <class... T> struct place_of { static constexpr int value = (0 | ... | place<T>(0)); };
#endif

// An iterator is a position that moves, and an `operator[]`, which `Self` supplies.
template <class Self, class Position, class Value, class Reference, int Place> struct iterator_base {
    typedef Value value_type;
    typedef Reference reference;
    typedef index difference_type;
#ifndef __MINICUDA_DEVICE__
    typedef void pointer;
    typedef std::random_access_iterator_tag iterator_category;
    static constexpr int thrust_place = Place;
#endif
    Position position;

    THRUST_ANYWHERE iterator_base() : position() {}
    THRUST_ANYWHERE explicit iterator_base(Position start) : position(start) {}
    THRUST_ANYWHERE Position base() const { return position; }

    // `Self` hides these two if it moves in another way.
    THRUST_ANYWHERE void move(index n) { position += n; }
    THRUST_ANYWHERE index steps_from(const Self &other) const { return index(position - other.position); }

    THRUST_ANYWHERE Reference operator*() const { return self()[0]; }
    THRUST_ANYWHERE Self &operator+=(index n) { return static_cast<Self *>(this)->move(n), *static_cast<Self *>(this); }
    THRUST_ANYWHERE Self &operator-=(index n) { return *this += -n; }
    THRUST_ANYWHERE Self &operator++() { return *this += 1; }
    THRUST_ANYWHERE Self &operator--() { return *this += -1; }
    THRUST_ANYWHERE Self operator++(int) { return (*this += 1) - 1; }
    THRUST_ANYWHERE Self operator--(int) { return (*this += -1) + 1; }
    THRUST_ANYWHERE Self operator-(index n) const { return *this + -n; }
    THRUST_ANYWHERE Self operator+(index n) const {
        Self moved = self();
        return moved += n;
    }

    // As friends, these let either side convert, as from `iterator` to `const_iterator`.
    friend THRUST_ANYWHERE Self operator+(index n, const Self &it) { return it + n; }
    friend THRUST_ANYWHERE index operator-(const Self &a, const Self &b) { return a.steps_from(b); }
    friend THRUST_ANYWHERE bool operator==(const Self &a, const Self &b) { return a.steps_from(b) == 0; }
    friend THRUST_ANYWHERE bool operator!=(const Self &a, const Self &b) { return a.steps_from(b) != 0; }
    friend THRUST_ANYWHERE bool operator<(const Self &a, const Self &b) { return a.steps_from(b) < 0; }
    friend THRUST_ANYWHERE bool operator>(const Self &a, const Self &b) { return a.steps_from(b) > 0; }
    friend THRUST_ANYWHERE bool operator<=(const Self &a, const Self &b) { return a.steps_from(b) <= 0; }
    friend THRUST_ANYWHERE bool operator>=(const Self &a, const Self &b) { return a.steps_from(b) >= 0; }

private:
    THRUST_ANYWHERE const Self &self() const { return *static_cast<const Self *>(this); }
};

}  // namespace detail
}  // namespace thrust
