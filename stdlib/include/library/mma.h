// Tensor cores (`nvcuda::wmma`): a warp multiplies small matrices that are spread over its lanes.
//
// A matrix is cut into tiles of 8 rows. Four neighbouring lanes share a row of each tile, and each holds a short run
// of it, as on hardware. B is held transposed. A product fetches the rows it needs by shuffles.
#pragma once

#include "cuda_bf16.h"
#include "cuda_fp16.h"

#ifdef __CUDACC__
namespace nvcuda {
namespace wmma {

struct matrix_a;
struct matrix_b;
struct accumulator;
struct row_major;
struct col_major;
namespace precision { struct tf32; }
enum layout_t { mem_row_major, mem_col_major };

namespace detail {

template <class A, class B> constexpr bool is_same = false;
template <class A> constexpr bool is_same<A, A> = true;

// How elements of type T are stored and summed, and how many neighbours of an operand's row one lane holds.
template <class Stored, class Sum, int Run> struct element_of {
    typedef Stored stored;
    typedef Sum sum;
    static constexpr int run = Run;
};
template <class T> struct element;
template <> struct element<__half> : element_of<__half, float, 2> {};
template <> struct element<__nv_bfloat16> : element_of<__nv_bfloat16, float, 2> {};
template <> struct element<precision::tf32> : element_of<float, float, 1> {};
template <> struct element<float> : element_of<float, float, 1> {};
template <> struct element<double> : element_of<double, double, 1> {};
template <> struct element<signed char> : element_of<signed char, int, 4> {};
template <> struct element<unsigned char> : element_of<unsigned char, int, 4> {};
template <> struct element<int> : element_of<int, int, 1> {};

template <int Rows, int Columns, int Run> struct tiling {
    static constexpr int count = Rows * Columns / 32, tiles_down = Rows / 8;

    // Where this lane's element `i` is in the matrix.
    static __device__ int row(int i) { return i / Run % tiles_down * 8 + __mc_lane() / 4; }
    static __device__ int column(int i) { return (i / Run / tiles_down * 4 + __mc_lane() % 4) * Run + i % Run; }

    // Which of a row's four lanes holds a column, and as which element.
    static __device__ int holder(int column) { return column / Run % 4; }
    static __device__ int index(int tile_row, int column) {
        return (column / Run / 4 * tiles_down + tile_row) * Run + column % Run;
    }
};

}

template <class Use, int M, int N, int K, class T, class Layout = void> struct fragment {
    static constexpr bool is_b = detail::is_same<Use, matrix_b>, is_sum = detail::is_same<Use, accumulator>;
    static_assert(M * N == 256 ? M % 8 == 0 && N % 8 == 0 && (K == 16 || (K == 8 && M == N))
                               : M == 8 && N == 8 && K == 4,
                  "wmma has the shapes 16x16x16, 32x8x16, 8x32x16, 16x16x8 and 8x8x4");
    typedef detail::tiling<is_b ? N : M, is_sum ? N : K, is_sum ? 2 : detail::element<T>::run> tiling;
    typedef T element_type;
    typedef typename detail::element<T>::stored storage_element_type;

    // Operands of halves have 16 elements in every shape, so some are repeats.
    static constexpr int num_elements = !is_sum && detail::is_same<T, __half> ? 16 : tiling::count;
    static constexpr int num_storage_elements = num_elements;
    storage_element_type x[num_elements];
};

namespace detail {

template <class Fragment> __device__ unsigned offset(int i, unsigned stride, bool is_row_major) {
    unsigned row = Fragment::tiling::row(i), column = Fragment::tiling::column(i);
    return is_row_major != Fragment::is_b ? row * stride + column : column * stride + row;
}

template <class Fragment, class T> __device__ void load(Fragment &to, const T *from, unsigned stride, bool by_rows) {
    constexpr int count = Fragment::tiling::count;
    __syncwarp();
    for (int i = 0; i < count; i++) to.x[i] = from[offset<Fragment>(i, stride, by_rows)];
    for (int i = count; i < Fragment::num_elements; i++) to.x[i] = to.x[i - count];
}

// The hardware ignores the last 13 bits of a tf32.
template <class T, class Sum, class Fragment> __device__ void widen(Sum *to, const Fragment &from) {
    for (int i = 0; i < Fragment::tiling::count; i++) {
        if constexpr (is_same<T, precision::tf32>) to[i] = __uint_as_float(__float_as_uint(from.x[i]) & ~0x1fffu);
        else to[i] = (Sum)from.x[i];
    }
}

// Adds column `k` of A times row `k` of B.
template <class A, class B, class Sum> __device__ void add_products(Sum *sums, const Sum *a, const Sum *b, int k) {
    Sum left[A::tiles_down];
    for (int i = 0; i < A::tiles_down; i++) left[i] = __shfl_sync(~0u, a[A::index(i, k)], A::holder(k), 4);
    for (int j = 0; j < 2 * B::tiles_down; j++) {
        int column = __mc_lane() % 4 * 2 + j % 2;
        Sum right = __shfl_sync(~0u, b[B::index(j / 2, k)], column * 4 + B::holder(k));
        for (int i = 0; i < A::tiles_down; i++) sums[(j / 2 * A::tiles_down + i) * 2 + j % 2] += left[i] * right;
    }
}

// What `satf` asks for: no infinity, no NaN, and no integer that wraps.
template <class T, class Sum> __device__ Sum finite(Sum sum) {
    Sum limit = is_same<T, __half> ? 65504 : is_same<T, float> ? FLT_MAX : DBL_MAX;
    return sum != sum ? 0 : min(max(sum, -limit), limit);
}
inline __device__ int add(int a, int b, bool saturate) {
    return saturate ? (int)min(max((long long)a + b, (long long)INT_MIN), (long long)INT_MAX) : (unsigned)a + b;
}

}

template <class Use, int M, int N, int K, class T, class Layout, class Value>
__device__ void fill_fragment(fragment<Use, M, N, K, T, Layout> &to, const Value &value) {
    for (int i = 0; i < to.num_elements; i++) to.x[i] = (typename detail::element<T>::stored)value;
}

template <class Use, int M, int N, int K, class T, class Layout>
__device__ void load_matrix_sync(fragment<Use, M, N, K, T, Layout> &to, const typename detail::element<T>::stored *from,
                                 unsigned stride) {
    static_assert(!detail::is_same<Layout, void>, "loading an accumulator needs mem_row_major or mem_col_major");
    detail::load(to, from, stride, detail::is_same<Layout, row_major>);
}

template <int M, int N, int K, class T>
__device__ void load_matrix_sync(fragment<accumulator, M, N, K, T> &to, const T *from, unsigned stride,
                                 layout_t layout) {
    detail::load(to, from, stride, layout == mem_row_major);
}

template <int M, int N, int K, class T>
__device__ void store_matrix_sync(T *to, const fragment<accumulator, M, N, K, T> &from, unsigned stride,
                                  layout_t layout) {
    for (int i = 0; i < from.num_elements; i++)
        to[detail::offset<fragment<accumulator, M, N, K, T>>(i, stride, layout == mem_row_major)] = from.x[i];
    __syncwarp();
}

// `d = a * b + c`
template <int M, int N, int K, class D, class T, class LayoutA, class LayoutB, class C>
__device__ void mma_sync(fragment<accumulator, M, N, K, D> &d, const fragment<matrix_a, M, N, K, T, LayoutA> &a,
                         const fragment<matrix_b, M, N, K, T, LayoutB> &b, const fragment<accumulator, M, N, K, C> &c,
                         bool satf = false) {
    typedef typename fragment<matrix_a, M, N, K, T, LayoutA>::tiling A;
    typedef typename fragment<matrix_b, M, N, K, T, LayoutB>::tiling B;
    typedef typename detail::element<T>::sum Sum;
    constexpr int count = M * N / 32;
    constexpr bool is_integer = detail::is_same<Sum, int>;
    Sum left[A::count], right[B::count], sums[count];
    detail::widen<T>(left, a);
    detail::widen<T>(right, b);
    for (int i = 0; i < count; i++) sums[i] = is_integer ? 0 : (Sum)c.x[i];
    for (int k = 0; k < K; k++) detail::add_products<A, B>(sums, left, right, k);
    for (int i = 0; i < count; i++) {
        if constexpr (is_integer) d.x[i] = detail::add(sums[i], c.x[i], satf);
        else d.x[i] = satf ? detail::finite<D>(sums[i]) : sums[i];
    }
}

// Rounds to 10 bits of fraction, ties away from zero.
inline __device__ float __float_to_tf32(float x) {
    return isfinite(x) ? __uint_as_float((__float_as_uint(x) + 0x1000) & ~0x1fffu) : x;
}

}
}
#endif
