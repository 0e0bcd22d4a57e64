// Valid C++ in forms that programs use less often.
#include <algorithm>
#include <vector>
using namespace std;
#define D __device__

struct Outer {
    struct Inner;
    static const int size;
    template <class T> D constexpr int rank(T) const;
};
struct Outer::Inner { int z; };
const int Outer::size = 4;
template <class T> D constexpr int Outer::rank(T) const { return 1; }
template <> D constexpr int Outer::rank<char>(char) const { return 2; }

template <class T> struct Shared {
    D operator T *() { extern __shared__ int words[]; return (T *)words; }
    D operator const T *() const { extern __shared__ int words[]; return (T *)words; }
};
template <class T> struct Cell {
    T x;
    template <class U> D explicit operator Cell<U>() const { return {U(x)}; }
};
__global__ void members(int *out) {
    static_assert(Outer().rank(1) == 1 && Outer().rank('a') == 2 && Outer::size == 4 && sizeof(Outer::Inner) == 4);
    *out = Shared<int>()[1] + ((Cell<float>)Cell<int>{1}).x;
}

// A bare name never means a member of a base that depends on a parameter.
constexpr int which = 1;
template <class T> struct Base {
    using type = T;
    static constexpr int which = 2;
    template <int I> D constexpr int at() const { return I; }
};
template <class T> struct Derived : Base<T> {
    using typename Base<T>::type;
    D constexpr type sum() const { return which + 10 * this->which + this->template at<300>(); }
};
template <class T, int Rows, int Columns> struct Matrix {};
template <class T, int N> using Vector = Matrix<T, N, 1>;
template <class T, int N> D constexpr int length(const Vector<T, N> &) { return N; }
template <class T> D auto probe(T t, int) -> decltype(t.x, 'a');
template <class T> D long probe(T, ...);
constexpr auto twice = [](auto x) { return 2 * x; };
__global__ void templates() {
    static_assert(Derived<int>().sum() == 321 && length(Matrix<float, 3, 1>()) == 3 && twice(2) == 4);
    static_assert(sizeof(probe(Cell<int>{}, 0)) == 1 && sizeof(probe(1, 0)) == 8);
}

// The program's own names win over those of `std`.
D int pair, less[2];
D float square(float x) { return x * x; }
D float (*table[])(float) = {square, sqrtf};
template <class T> __global__ void child(T *p, int depth = 0) { if (depth) child<<<1, dim3(1, 2)>>>(p, depth - 1); }
__global__ void statements(int n, [[maybe_unused]] int unused) {
    [[gnu::aligned(16)]] float aligned[4];
    static_assert(alignof(aligned) == 16);
    if (n) [[likely]] pair = table[n](less[0]) + min(n, 1) + std::max<float>(n, 2);
    switch (n) { case 1: [[fallthrough]]; case 2: __attribute__((fallthrough)); default: child<<<1, 1>>>(&pair); }
}
