// <utility>, and the small parts of <algorithm> and <iterator> that come with every container.

namespace std {
template <class T>
constexpr remove_reference_t<T> &&move(T &&value) { return static_cast<remove_reference_t<T> &&>(value); }
template <class T> constexpr T &&forward(remove_reference_t<T> &value) { return static_cast<T &&>(value); }
template <class T> constexpr T &&forward(remove_reference_t<T> &&value) { return static_cast<T &&>(value); }
template <class T> constexpr const T &as_const(T &value) { return value; }
template <class T> constexpr T *addressof(T &value) { return (T *)&(char &)value; }

template <class T, class U = T> constexpr T exchange(T &object, U &&value) {
    T old = std::move(object);
    object = std::forward<U>(value);
    return old;
}
template <class T> constexpr void swap(T &a, T &b) { b = std::exchange(a, std::move(b)); }

// A number comes back by value: a choice between addresses would keep both out of registers.
template <class T> using __mc_chosen = conditional_t<is_arithmetic_v<T>, T, const T &>;
template <class T> constexpr __mc_chosen<T> min(const T &a, const T &b) { return b < a ? b : a; }
template <class T> constexpr __mc_chosen<T> max(const T &a, const T &b) { return a < b ? b : a; }
template <class T, class Less> constexpr const T &min(const T &a, const T &b, Less less) { return less(b, a) ? b : a; }
template <class T, class Less> constexpr const T &max(const T &a, const T &b, Less less) { return less(a, b) ? b : a; }
template <class T> constexpr __mc_chosen<T> clamp(const T &value, const T &low, const T &high) {
    return value < low ? low : high < value ? high : value;
}

template <class T, size_t N> constexpr T *begin(T (&elements)[N]) { return elements; }
template <class T, size_t N> constexpr T *end(T (&elements)[N]) { return elements + N; }
template <class T, size_t N> constexpr size_t size(const T (&)[N]) { return N; }
template <class C> constexpr auto begin(C &range) -> decltype(range.begin()) { return range.begin(); }
template <class C> constexpr auto end(C &range) -> decltype(range.end()) { return range.end(); }
template <class C> constexpr auto size(const C &range) -> decltype(range.size()) { return range.size(); }

template <class T, T... Is> struct integer_sequence {
    using value_type = T;
    static constexpr size_t size() { return sizeof...(Is); }
};
// Doubling a sequence keeps the recursion shallow.
template <class T, bool IsOdd, T... Is> constexpr auto __mc_doubled(integer_sequence<T, Is...>) {
    if constexpr (IsOdd) return integer_sequence<T, Is..., (sizeof...(Is) + Is)..., 2 * sizeof...(Is)>{};
    else return integer_sequence<T, Is..., (sizeof...(Is) + Is)...>{};
}
template <class T, size_t N> constexpr auto __mc_sequence() {
    if constexpr (N == 0) return integer_sequence<T>{};
    else return __mc_doubled<T, N % 2 == 1>(__mc_sequence<T, N / 2>());
}
template <class T, T N> using make_integer_sequence = decltype(__mc_sequence<T, N>());
template <size_t... Is> using index_sequence = integer_sequence<size_t, Is...>;
template <size_t N> using make_index_sequence = make_integer_sequence<size_t, N>;
template <class... Ts> using index_sequence_for = make_index_sequence<sizeof...(Ts)>;

template <class T> struct tuple_size;
template <class T> struct tuple_size<const T> : tuple_size<T> {};
template <class T> constexpr size_t tuple_size_v = tuple_size<T>::value;
template <size_t I, class T> struct tuple_element;
template <size_t I, class T> using tuple_element_t = typename tuple_element<I, T>::type;

template <class A, class B> struct pair {
    using first_type = A;
    using second_type = B;
    A first;
    B second;

    constexpr pair() : first(), second() {}
    constexpr pair(const A &a, const B &b) : first(a), second(b) {}
    template <class X, class Y> constexpr pair(X &&a, Y &&b) : first(std::forward<X>(a)), second(std::forward<Y>(b)) {}
    template <class X, class Y> constexpr pair(const pair<X, Y> &other) : first(other.first), second(other.second) {}

    friend constexpr bool operator==(const pair &a, const pair &b) { return a.first == b.first && a.second == b.second; }
    friend constexpr bool operator<(const pair &a, const pair &b) {
        return a.first < b.first || (!(b.first < a.first) && a.second < b.second);
    }
    friend constexpr bool operator!=(const pair &a, const pair &b) { return !(a == b); }
    friend constexpr bool operator>(const pair &a, const pair &b) { return b < a; }
    friend constexpr bool operator<=(const pair &a, const pair &b) { return !(b < a); }
    friend constexpr bool operator>=(const pair &a, const pair &b) { return !(a < b); }
};
template <class A, class B> pair(A, B) -> pair<A, B>;
template <class A, class B> constexpr pair<A, B> make_pair(A a, B b) { return {std::move(a), std::move(b)}; }
template <class A, class B> struct tuple_size<pair<A, B>> : integral_constant<size_t, 2> {};
template <size_t I, class A, class B> struct tuple_element<I, pair<A, B>> : conditional<I == 0, A, B> {};
template <size_t I, class A, class B> constexpr auto &get(pair<A, B> &both) {
    if constexpr (I == 0) return both.first;
    else return both.second;
}
template <size_t I, class A, class B> constexpr const auto &get(const pair<A, B> &both) {
    return std::get<I>(const_cast<pair<A, B> &>(both));
}
}
