// `pair` and `tuple`. A tuple of references, which is what a zip iterator gives, assigns through them.
#pragma once

#include <thrust/detail/config.h>

namespace thrust {

template <class A, class B> struct pair {
    typedef A first_type;
    typedef B second_type;
    A first;
    B second;

    THRUST_ANYWHERE pair() : first(), second() {}
    THRUST_ANYWHERE pair(const A &a, const B &b) : first(a), second(b) {}
    template <class C, class D> THRUST_ANYWHERE pair(const pair<C, D> &p) : first(p.first), second(p.second) {}
#ifndef __MINICUDA_DEVICE__
    template <class C, class D> pair(const std::pair<C, D> &p) : first(p.first), second(p.second) {}
#endif
};

template <class A, class B> THRUST_ANYWHERE pair<A, B> make_pair(A a, B b) { return pair<A, B>(a, b); }

namespace detail {

// A tuple's elements: the first, and then the rest.
template <class Head, class... Tail> struct cells {
    Head head;
    cells<Tail...> tail;

    THRUST_ANYWHERE cells() : head(), tail() {}
    THRUST_ANYWHERE cells(int, Head first, Tail... rest) : head(first), tail(0, rest...) {}
    template <class Other> THRUST_ANYWHERE cells(const Other *other) : head(other->head), tail(&other->tail) {}
    template <class Other> THRUST_ANYWHERE void assign(const Other &other) {
        head = other.head;
        tail.assign(other.tail);
    }
    template <class Other> THRUST_ANYWHERE bool equals(const Other &other) const {
        return head == other.head && tail.equals(other.tail);
    }
    template <class Other> THRUST_ANYWHERE bool precedes(const Other &other) const {
        return head < other.head || (!(other.head < head) && tail.precedes(other.tail));
    }
};

template <class Head> struct cells<Head> {
    Head head;

    THRUST_ANYWHERE cells() : head() {}
    THRUST_ANYWHERE cells(int, Head first) : head(first) {}
    template <class Other> THRUST_ANYWHERE cells(const Other *other) : head(other->head) {}
    template <class Other> THRUST_ANYWHERE void assign(const Other &other) { head = other.head; }
    template <class Other> THRUST_ANYWHERE bool equals(const Other &other) const { return head == other.head; }
    template <class Other> THRUST_ANYWHERE bool precedes(const Other &other) const { return head < other.head; }
};

template <size_t I, class Head, class... Tail> struct nth { typedef typename nth<I - 1, Tail...>::type type; };
template <class Head, class... Tail> struct nth<0, Head, Tail...> { typedef Head type; };

template <size_t I, class Result, class Cells> THRUST_ANYWHERE Result element(Cells &cells) {
    if constexpr (I == 0) return cells.head;
    else return detail::element<I - 1, Result>(cells.tail);
}

}  // namespace detail

template <class... T> struct tuple {
    detail::cells<T...> cells;

    THRUST_ANYWHERE tuple() : cells() {}
    THRUST_ANYWHERE tuple(T... values) : cells(0, values...) {}
    tuple(const tuple &) = default;
    template <class... U> THRUST_ANYWHERE tuple(const tuple<U...> &other) : cells(&other.cells) {}
    template <class A, class B> THRUST_ANYWHERE tuple(const pair<A, B> &p) : cells(0, p.first, p.second) {}

    THRUST_ANYWHERE tuple &operator=(const tuple &other) { return cells.assign(other.cells), *this; }
    template <class... U> THRUST_ANYWHERE tuple &operator=(const tuple<U...> &other) {
        return cells.assign(other.cells), *this;
    }
    template <class A, class B> THRUST_ANYWHERE tuple &operator=(const pair<A, B> &p) {
        return *this = tuple<A, B>(p.first, p.second);
    }

    template <size_t I> THRUST_ANYWHERE typename detail::nth<I, T...>::type &get() {
        return detail::element<I, typename detail::nth<I, T...>::type &>(cells);
    }
    template <size_t I> THRUST_ANYWHERE const typename detail::nth<I, T...>::type &get() const {
        return detail::element<I, const typename detail::nth<I, T...>::type &>(cells);
    }
};

template <class Tuple> struct tuple_size;
template <class... T> struct tuple_size<tuple<T...>> { static constexpr size_t value = sizeof...(T); };
template <class A, class B> struct tuple_size<pair<A, B>> { static constexpr size_t value = 2; };

template <size_t I, class Tuple> struct tuple_element;
template <size_t I, class... T> struct tuple_element<I, tuple<T...>> : detail::nth<I, T...> {};
template <size_t I, class A, class B> struct tuple_element<I, pair<A, B>> : detail::nth<I, A, B> {};

template <size_t I, class... T> THRUST_ANYWHERE typename detail::nth<I, T...>::type &get(tuple<T...> &t) {
    return t.template get<I>();
}
template <size_t I, class... T> THRUST_ANYWHERE const typename detail::nth<I, T...>::type &get(const tuple<T...> &t) {
    return t.template get<I>();
}
template <size_t I, class A, class B> THRUST_ANYWHERE typename detail::nth<I, A, B>::type &get(pair<A, B> &p) {
    if constexpr (I == 0) return p.first;
    else return p.second;
}
template <size_t I, class A, class B>
THRUST_ANYWHERE const typename detail::nth<I, A, B>::type &get(const pair<A, B> &p) {
    return thrust::get<I>(const_cast<pair<A, B> &>(p));
}

template <class... T> THRUST_ANYWHERE tuple<T...> make_tuple(T... values) { return tuple<T...>(values...); }
template <class... T> THRUST_ANYWHERE tuple<T &...> tie(T &...variables) { return tuple<T &...>(variables...); }

#define THRUST_COMPARISON(op, of_tuples)                                                                          \
    template <class... A, class... B> THRUST_ANYWHERE bool operator op(const tuple<A...> &a, const tuple<B...> &b) { \
        return of_tuples;                                                                                         \
    }                                                                                                             \
    template <class A, class B> THRUST_ANYWHERE bool operator op(const pair<A, B> &a, const pair<A, B> &b) {      \
        return tuple<A, B>(a) op tuple<A, B>(b);                                                                  \
    }
THRUST_COMPARISON(==, a.cells.equals(b.cells))
THRUST_COMPARISON(!=, !a.cells.equals(b.cells))
THRUST_COMPARISON(<, a.cells.precedes(b.cells))
THRUST_COMPARISON(>, b.cells.precedes(a.cells))
THRUST_COMPARISON(<=, !b.cells.precedes(a.cells))
THRUST_COMPARISON(>=, !a.cells.precedes(b.cells))
#undef THRUST_COMPARISON

// Calls a function of several arguments with the elements of one tuple.
template <class Function> struct zip_function {
    Function function;

    THRUST_ANYWHERE zip_function(Function f) : function(f) {}
    template <class... T> THRUST_ANYWHERE auto operator()(tuple<T...> all) { return call<sizeof...(T)>(all); }

    template <size_t Left, class Tuple, class... Taken> THRUST_ANYWHERE auto call(Tuple &all, Taken &...taken) {
        if constexpr (Left == 0) return function(taken...);
        else return call<Left - 1>(all, thrust::get<Left - 1>(all), taken...);
    }
};

template <class F> THRUST_ANYWHERE zip_function<F> make_zip_function(F f) { return zip_function<F>(f); }

}  // namespace thrust

// For structured bindings.
namespace std {
#ifdef __MINICUDA_DEVICE__
template <class T> struct tuple_size;
template <size_t I, class T> struct tuple_element;
#endif
template <class... T> struct tuple_size<thrust::tuple<T...>> { static constexpr size_t value = sizeof...(T); };
template <size_t I, class... T> struct tuple_element<I, thrust::tuple<T...>> : thrust::detail::nth<I, T...> {};
}  // namespace std
