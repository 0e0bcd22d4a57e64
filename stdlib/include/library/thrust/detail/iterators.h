// Iterators that compute their elements, or find them through other iterators.
#pragma once

#include <thrust/detail/pointer.h>
#include <thrust/detail/tuple.h>

namespace thrust {

template <class T>
struct counting_iterator : detail::iterator_base<counting_iterator<T>, T, T, T, 0> {
    THRUST_ANYWHERE counting_iterator() {}
    THRUST_ANYWHERE explicit counting_iterator(T start) { this->position = start; }
    THRUST_ANYWHERE T operator[](detail::index i) const { return T(this->position + i); }
    THRUST_ANYWHERE detail::index steps_from(const counting_iterator &other) const {
        return detail::index(this->position) - detail::index(other.position);
    }
};

template <class T>
struct constant_iterator : detail::iterator_base<constant_iterator<T>, detail::index, T, T, 0> {
    T constant;

    THRUST_ANYWHERE constant_iterator() : constant() {}
    THRUST_ANYWHERE explicit constant_iterator(T value, detail::index at = 0) : constant(value) { this->position = at; }
    THRUST_ANYWHERE T operator[](detail::index) const { return constant; }
};

namespace detail {
struct ignored {
    THRUST_ANYWHERE ignored() {}
    template <class T> THRUST_ANYWHERE ignored(const T &) {}
};

template <class Given, class Otherwise> using given_or = choose<is_same<Given, use_default>::value, Otherwise, Given>;

// A function's result is only asked for if the program does not state it.
template <class Function, class It, class Given> struct result_of { typedef Given type; };
template <class Function, class It> struct result_of<Function, It, use_default> {
    typedef typename plain<decltype(some<Function &>()(some<value_of<It> &>()))>::type type;
};

template <class Function, class Out> struct transforming_writer {
    Function function;
    Out out;
    template <class T> THRUST_ANYWHERE void operator=(const T &value) { out[0] = function(value); }
};
}  // namespace detail

template <class System = use_default>
struct discard_iterator
    : detail::iterator_base<discard_iterator<System>, detail::index, detail::ignored, detail::ignored, 0> {
    THRUST_ANYWHERE explicit discard_iterator(detail::index at = 0) { this->position = at; }
    THRUST_ANYWHERE detail::ignored operator[](detail::index) const { return detail::ignored(); }
};

template <class Function, class It, class Reference = use_default, class Value = use_default>
struct transform_iterator
    : detail::iterator_base<transform_iterator<Function, It, Reference, Value>, It,
                            typename detail::plain<typename detail::result_of<
                                Function, It, typename detail::given_or<Value, Reference>::type>::type>::type,
                            typename detail::result_of<
                                Function, It, typename detail::given_or<Reference, Value>::type>::type,
                            detail::place_of<It>::value> {
    typedef typename detail::result_of<Function, It, typename detail::given_or<Reference, Value>::type>::type reference;
    Function function;

    THRUST_ANYWHERE transform_iterator() : function() {}
    THRUST_ANYWHERE transform_iterator(It it, Function f) : function(f) { this->position = it; }
    THRUST_ANYWHERE Function functor() const { return function; }
    THRUST_ANYWHERE reference operator[](detail::index i) const {
        detail::value_of<It> argument = this->position[i];
        return functor()(argument);
    }
    // Closures cannot be assigned, but iterators must be.
    transform_iterator(const transform_iterator &) = default;
    THRUST_ANYWHERE transform_iterator &operator=(const transform_iterator &other) {
        memcpy((void *)&function, &other.function, sizeof(Function));
        return this->position = other.position, *this;
    }
};

template <class Function, class Out>
struct transform_output_iterator
    : detail::iterator_base<transform_output_iterator<Function, Out>, Out, detail::value_of<Out>,
                            detail::transforming_writer<Function, Out>, detail::place_of<Out>::value> {
    Function function;

    THRUST_ANYWHERE transform_output_iterator(Out out, Function f) : function(f) { this->position = out; }
    THRUST_ANYWHERE detail::transforming_writer<Function, Out> operator[](detail::index i) const {
        return {function, this->position + i};
    }
};

template <class Elements, class Indices>
struct permutation_iterator
    : detail::iterator_base<permutation_iterator<Elements, Indices>, Indices, detail::value_of<Elements>,
                            detail::reference_of<Elements>, detail::place_of<Elements, Indices>::value> {
    Elements elements;

    THRUST_ANYWHERE permutation_iterator() : elements() {}
    THRUST_ANYWHERE permutation_iterator(Elements all, Indices indices) : elements(all) { this->position = indices; }
    THRUST_ANYWHERE detail::reference_of<Elements> operator[](detail::index i) const {
        return elements[detail::value_of<Indices>(this->position[i])];
    }
};

template <class It>
struct reverse_iterator : detail::iterator_base<reverse_iterator<It>, It, detail::value_of<It>,
                                                detail::reference_of<It>, detail::place_of<It>::value> {
    THRUST_ANYWHERE reverse_iterator() {}
    THRUST_ANYWHERE explicit reverse_iterator(It end) { this->position = end; }
    template <class Other> THRUST_ANYWHERE reverse_iterator(reverse_iterator<Other> it) { this->position = it.base(); }
    THRUST_ANYWHERE detail::reference_of<It> operator[](detail::index i) const { return this->position[-1 - i]; }
    THRUST_ANYWHERE void move(detail::index n) { this->position += -n; }
    THRUST_ANYWHERE detail::index steps_from(const reverse_iterator &other) const {
        return other.position - this->position;
    }
};

// The iterators stay where they started, and one offset moves for all of them.
template <class Tuple> struct zip_iterator;
template <class... It>
struct zip_iterator<tuple<It...>>
    : detail::iterator_base<zip_iterator<tuple<It...>>, detail::index, tuple<detail::value_of<It>...>,
                            tuple<detail::reference_of<It>...>, detail::place_of<It...>::value> {
    typedef tuple<detail::reference_of<It>...> reference;
    tuple<It...> starts;

    THRUST_ANYWHERE zip_iterator() {}
    THRUST_ANYWHERE zip_iterator(tuple<It...> iterators) : starts(iterators) {}
    THRUST_ANYWHERE reference operator[](detail::index i) const {
        return zip_function<elements_at>(elements_at{this->position + i})(starts);
    }
    THRUST_ANYWHERE tuple<It...> get_iterator_tuple() const {
        return zip_function<moved_by>(moved_by{this->position})(starts);
    }
    THRUST_ANYWHERE detail::index steps_from(const zip_iterator &other) const {
        return (starts.cells.head - other.starts.cells.head) + (this->position - other.position);
    }

private:
    struct elements_at {
        detail::index i;
        THRUST_ANYWHERE reference operator()(It... it) const { return reference(it[i]...); }
    };
    struct moved_by {
        detail::index n;
        THRUST_ANYWHERE tuple<It...> operator()(It... it) const { return tuple<It...>((it + n)...); }
    };
};

template <class T> THRUST_ANYWHERE counting_iterator<T> make_counting_iterator(T start) {
    return counting_iterator<T>(start);
}
template <class T> THRUST_ANYWHERE constant_iterator<T> make_constant_iterator(T value, detail::index at = 0) {
    return constant_iterator<T>(value, at);
}
THRUST_ANYWHERE inline discard_iterator<> make_discard_iterator(detail::index at = 0) { return discard_iterator<>(at); }
template <class F, class It> THRUST_ANYWHERE transform_iterator<F, It> make_transform_iterator(It it, F function) {
    return transform_iterator<F, It>(it, function);
}
template <class F, class Out>
THRUST_ANYWHERE transform_output_iterator<F, Out> make_transform_output_iterator(Out out, F function) {
    return transform_output_iterator<F, Out>(out, function);
}
template <class E, class I> THRUST_ANYWHERE permutation_iterator<E, I> make_permutation_iterator(E all, I indices) {
    return permutation_iterator<E, I>(all, indices);
}
template <class It> THRUST_ANYWHERE reverse_iterator<It> make_reverse_iterator(It end) {
    return reverse_iterator<It>(end);
}
template <class... It> THRUST_ANYWHERE zip_iterator<tuple<It...>> make_zip_iterator(tuple<It...> iterators) {
    return zip_iterator<tuple<It...>>(iterators);
}
template <class A, class B, class... It>
THRUST_ANYWHERE zip_iterator<tuple<A, B, It...>> make_zip_iterator(A a, B b, It... rest) {
    return zip_iterator<tuple<A, B, It...>>(tuple<A, B, It...>(a, b, rest...));
}

}  // namespace thrust
