// Relaxed atomic accesses to an unsigned integer of any size, and fences, for each of the two compilers.
#pragma once

namespace cuda {
namespace detail {

template <size_t Size> struct bits_of_size;
template <> struct bits_of_size<1> { typedef unsigned char type; };
template <> struct bits_of_size<2> { typedef unsigned short type; };
template <> struct bits_of_size<4> { typedef unsigned type; };
template <> struct bits_of_size<8> { typedef unsigned long long type; };

template <class To, class From> __host__ __device__ To same_bits(From from) {
    To to;
    memcpy((void *)&to, &from, sizeof to);
    return to;
}

#ifdef __MINICUDA_DEVICE__
__device__ void fence(thread_scope scope) {
    if (scope == thread_scope_system) __threadfence_system();
    else if (scope == thread_scope_device) __threadfence();
    else __threadfence_block();
}
template <class Bits> __device__ Bits load(Bits *address) { return *(volatile Bits *)address; }
template <class Bits> __device__ void store(Bits *address, Bits value) { *(volatile Bits *)address = value; }
template <class Bits> __device__ Bits compare_and_swap(Bits *address, Bits expected, Bits value) {
    return atomicCAS(address, expected, value);
}

// The narrowest instruction swaps two bytes, so a byte retries while its neighbour changes.
__device__ unsigned char compare_and_swap(unsigned char *address, unsigned char expected, unsigned char value) {
    unsigned shift = (size_t)address % 2 * 8;
    unsigned short *pair = (unsigned short *)(address - shift / 8), found = *pair, assumed;
    do {
        unsigned short neighbour = found & 0xff00 >> shift;
        assumed = neighbour | expected << shift;
        found = atomicCAS(pair, assumed, (unsigned short)(neighbour | value << shift));
    } while (found != assumed && (unsigned char)(found >> shift) == expected);
    return found >> shift;
}

constexpr bool has_instructions = true;
#else
inline void fence(thread_scope) { __atomic_thread_fence(__ATOMIC_SEQ_CST); }
template <class Bits> Bits load(Bits *address) { return __atomic_load_n(address, __ATOMIC_RELAXED); }
template <class Bits> void store(Bits *address, Bits value) { __atomic_store_n(address, value, __ATOMIC_RELAXED); }
template <class Bits> Bits compare_and_swap(Bits *address, Bits expected, Bits value) {
    return __sync_val_compare_and_swap(address, expected, value);
}

constexpr bool has_instructions = false;
#endif

// The type as which `atomicAdd` and its kin take a T, or `void` if they cannot.
template <class T> struct native { typedef void type; };
template <> struct native<int> { typedef int type; };
template <> struct native<unsigned> { typedef unsigned type; };
template <> struct native<unsigned long> { typedef unsigned long long type; };
template <> struct native<unsigned long long> { typedef unsigned long long type; };
template <> struct native<float> { typedef float type; };
template <> struct native<double> { typedef double type; };
template <class T> constexpr bool is_type = true;
template <> inline constexpr bool is_type<void> = false;
template <class T> constexpr bool is_native = has_instructions && is_type<typename native<T>::type>;

// What may be added to a T.
template <class T> struct difference { typedef T type; };
template <class T> struct difference<T *> { typedef ptrdiff_t type; };

}
}
