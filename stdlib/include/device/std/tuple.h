// <tuple>. It is laid out as libstdc++'s is: the last element first, and an empty element as a base.

#pragma once

namespace std {
template <size_t I, class T, bool = is_empty_v<T>> struct __mc_leaf {
    T __mc_value;
    constexpr __mc_leaf() : __mc_value() {}
    template <class U> constexpr __mc_leaf(int, U &&value) : __mc_value(std::forward<U>(value)) {}
    constexpr T &__mc_get() { return __mc_value; }
};
template <size_t I, class T> struct __mc_leaf<I, T, true> : T {
    constexpr __mc_leaf() : T() {}
    template <class U> constexpr __mc_leaf(int, U &&value) : T(std::forward<U>(value)) {}
    constexpr T &__mc_get() { return *this; }
};

template <size_t I, class... Ts> struct __mc_leaves {
    constexpr __mc_leaves(int = 0) {}
};
template <size_t I, class T, class... Ts> struct __mc_leaves<I, T, Ts...> : __mc_leaves<I + 1, Ts...>, __mc_leaf<I, T> {
    constexpr __mc_leaves() {}
    template <class U, class... Us> constexpr __mc_leaves(int, U &&first, Us &&...rest)
        : __mc_leaves<I + 1, Ts...>(0, std::forward<Us>(rest)...), __mc_leaf<I, T>(0, std::forward<U>(first)) {}
};

template <class... Ts> struct tuple;
template <class... Ts> struct tuple_size<tuple<Ts...>> : integral_constant<size_t, sizeof...(Ts)> {};
template <size_t I, class T, class... Ts>
struct tuple_element<I, tuple<T, Ts...>> : tuple_element<I - 1, tuple<Ts...>> {};
template <class T, class... Ts> struct tuple_element<0, tuple<T, Ts...>> { using type = T; };

template <size_t I, class... Ts> constexpr tuple_element_t<I, tuple<Ts...>> &get(tuple<Ts...> &all) {
    return static_cast<__mc_leaf<I, tuple_element_t<I, tuple<Ts...>>> &>(all).__mc_get();
}
template <size_t I, class... Ts> constexpr const tuple_element_t<I, tuple<Ts...>> &get(const tuple<Ts...> &all) {
    return std::get<I>(const_cast<tuple<Ts...> &>(all));
}

template <class... Ts> struct tuple : __mc_leaves<0, Ts...> {
    using __mc_base = __mc_leaves<0, Ts...>;
    using __mc_indices = index_sequence_for<Ts...>;

    constexpr tuple() {}
    template <class... Us, enable_if_t<(is_convertible_v<Us, Ts> && ...), int> = 0>
    constexpr tuple(Us &&...values) : __mc_base(0, std::forward<Us>(values)...) {}
    template <class... Us> constexpr tuple(const tuple<Us...> &other) : tuple(__mc_indices{}, other, 0) {}
    template <class A, class B> constexpr tuple(const pair<A, B> &other) : tuple(__mc_indices{}, other, 0) {}
    template <size_t... Is, class Other>
    constexpr tuple(index_sequence<Is...>, const Other &other, int) : __mc_base(0, std::get<Is>(other)...) {}

    // Element by element, so that a tuple of references assigns through them.
    constexpr tuple &operator=(const tuple &other) { return __mc_assign(other, __mc_indices{}); }
    template <class Other> constexpr tuple &operator=(const Other &other) { return __mc_assign(other, __mc_indices{}); }
    template <class Other, size_t... Is> constexpr tuple &__mc_assign(const Other &other, index_sequence<Is...>) {
        ((std::get<Is>(*this) = std::get<Is>(other)), ...);
        return *this;
    }

    template <class Other, size_t... Is> constexpr int __mc_compare(const Other &other, index_sequence<Is...>) const {
        int order = 0;
        ((order = std::get<Is>(*this) < std::get<Is>(other) ? -1 : std::get<Is>(other) < std::get<Is>(*this)) || ...);
        return order;
    }
    template <class Other, size_t... Is> constexpr bool __mc_equals(const Other &other, index_sequence<Is...>) const {
        return ((std::get<Is>(*this) == std::get<Is>(other)) && ...);
    }
    template <class... Us>
    constexpr bool operator==(const tuple<Us...> &b) const { return __mc_equals(b, __mc_indices{}); }
    template <class... Us> constexpr bool operator!=(const tuple<Us...> &b) const { return !(*this == b); }
    template <class... Us>
    constexpr bool operator<(const tuple<Us...> &b) const { return __mc_compare(b, __mc_indices{}) < 0; }
    template <class... Us> constexpr bool operator>(const tuple<Us...> &b) const { return b < *this; }
};
template <class... Ts> tuple(Ts...) -> tuple<Ts...>;

struct __mc_ignored {
    template <class T> constexpr void operator=(const T &) const {}
};
constexpr __mc_ignored ignore{};

template <class... Ts> constexpr tuple<Ts...> make_tuple(Ts... values) { return tuple<Ts...>(std::move(values)...); }
template <class... Ts> constexpr tuple<Ts &...> tie(Ts &...objects) { return tuple<Ts &...>(objects...); }

template <class F, class Tuple, size_t... Is>
constexpr decltype(auto) __mc_apply(F &f, Tuple &all, index_sequence<Is...>) {
    return f(get<Is>(all)...);
}
template <class F, class Tuple> constexpr decltype(auto) apply(F &&f, Tuple &&all) {
    return __mc_apply(f, all, make_index_sequence<tuple_size_v<remove_reference_t<Tuple>>>{});
}
}
