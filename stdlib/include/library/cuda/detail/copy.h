// The copy behind every `memcpy_async`. It is done at once, which is one of the timings that hardware allows.
#pragma once

#include <cuda_runtime.h>

namespace cuda {

// A size that promises that it, and both addresses, are multiples of `Alignment`.
template <size_t Alignment> struct aligned_size_t {
    static constexpr size_t align = Alignment;
    size_t value;

    explicit __host__ __device__ constexpr aligned_size_t(size_t bytes) : value(bytes) {}
    __host__ __device__ constexpr operator size_t() const { return value; }
};

#ifdef __CUDACC__
namespace detail {

template <class Size> constexpr size_t promised_alignment = 1;
template <size_t Alignment> constexpr size_t promised_alignment<aligned_size_t<Alignment>> = Alignment;
template <class T> constexpr size_t alignment_of = alignof(T);
template <> inline constexpr size_t alignment_of<void> = 1;

template <class Unit> __device__ void copy_units(unsigned rank, unsigned threads, Unit *to, const Unit *from, int count) {
    for (int i = rank; i < count; i += threads) to[i] = from[i];
}

// This thread's part of a copy that `threads` share.
template <class T, class Size>
__device__ void copy(unsigned rank, unsigned threads, T *to, const void *from, Size size) {
    size_t bytes = size, words = alignment_of<T> >= 4 || promised_alignment<Size> >= 4 ? bytes / 4 : 0;
    copy_units(rank, threads, (unsigned *)to, (const unsigned *)from, words);
    copy_units(rank, threads, (char *)to + 4 * words, (const char *)from + 4 * words, bytes - 4 * words);
}

}
#endif
}
