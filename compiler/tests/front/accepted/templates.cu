// Deduction, specialisation, and class, alias and variable templates.
template <class T> constexpr int kind(T) { return 1; }
template <class T> constexpr int kind(T *) { return 2; }
template <class T> constexpr int kind(const T *) { return 3; }
constexpr int kind(char) { return 4; }
template <class T, int N> constexpr int count(const T (&)[N]) { return N; }
template <int N> constexpr int power(int x) { return x * power<N - 1>(x); }
template <> constexpr int power<0>(int) { return 1; }
template <class T, class U = T> constexpr auto add(T a, U b) -> decltype(a + b) { return a + b; }
template <class T> constexpr T later(T);

template <bool, class T = void> struct EnableIf {};
template <class T> struct EnableIf<true, T> { typedef T type; };
template <class T> constexpr typename EnableIf<(sizeof(T) > 4), int>::type words(T) { return 2; }
template <class T> constexpr typename EnableIf<(sizeof(T) <= 4), int>::type words(T) { return 1; }

template <class T> struct Depth { static constexpr int value = 0; };
template <class T> struct Depth<T *> { static constexpr int value = 1 + Depth<T>::value; };
template <> struct Depth<void> { enum { value = 10 }; };
template <class T> constexpr int depth = Depth<T>::value;

template <class T, int N = 2> struct Array {
    using Element = T;
    T items[N];
    constexpr T last() const;
    template <int I> constexpr T get() const { return items[I]; }
};
template <class E, int M> constexpr E Array<E, M>::last() const { return items[M - 1]; }
template <class T> using Triple = Array<T, 3>;
template <class T, int N> constexpr int size(const Array<T, N> &) { return N; }

template <class T> __device__ T halve(T v) {
    if constexpr (sizeof(T) == 8) return v / 2;
    else return v.no_such_member;
}
template <class T> __global__ void never_instantiated(T *p) { p->anything(); }

__global__ void k(double *out) {
    constexpr int three[] = {1, 2, 3};
    static_assert(kind(1) == 1 && kind((int *)0) == 2 && kind(three) == 3 && kind('c') == 4);
    static_assert(count(three) == 3 && power<3>(2) == 8 && add(1, 0.5) == 1.5 && add<int>(1.5, 1) == 2);
    static_assert(words(1) == 1 && words(1.0) == 2 && depth<int **> == 2 && Depth<void *>::value == 11);
    constexpr Triple<int> triple = {4, 5, 6};
    static_assert(triple.last() == 6 && triple.get<1>() == 5 && size(triple) == 3);
    Array<Array<double, (4 >> 1)>> nested = {};
    Array<double>::Element element = nested.items[1].last();
    *out = halve(element) + later(1);
}
template <class T> constexpr T later(T value) { return value; }
