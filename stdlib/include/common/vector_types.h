// `float4`, `dim3` and their kin, with CUDA's sizes and alignments.
//
// Both compilers read this file. The host side defines `__host__`, `__device__` and `__align__` first.
#pragma once

#ifdef __cplusplus
#define __MINICUDA_MAKE(type, parameters, ...) \
    inline __host__ __device__ type make_##type parameters { return {__VA_ARGS__}; }
#else
#define __MINICUDA_MAKE(type, parameters, ...) \
    typedef struct type type;                  \
    static inline type make_##type parameters { return (type){__VA_ARGS__}; }
typedef struct dim3 dim3;
#endif

// Two and four elements are aligned so that one instruction can load them; three are not.
#define __MINICUDA_VECTORS(name, T, align2, align4)                                                \
    struct name##1 { T x; };                                                                       \
    struct __align__(align2) name##2 { T x, y; };                                                  \
    struct name##3 { T x, y, z; };                                                                 \
    struct __align__(align4) name##4 { T x, y, z, w; };                                            \
    __MINICUDA_MAKE(name##1, (T x), x)                                                             \
    __MINICUDA_MAKE(name##2, (T x, T y), x, y)                                                     \
    __MINICUDA_MAKE(name##3, (T x, T y, T z), x, y, z)                                             \
    __MINICUDA_MAKE(name##4, (T x, T y, T z, T w), x, y, z, w)

__MINICUDA_VECTORS(char, signed char, 2, 4)
__MINICUDA_VECTORS(uchar, unsigned char, 2, 4)
__MINICUDA_VECTORS(short, short, 4, 8)
__MINICUDA_VECTORS(ushort, unsigned short, 4, 8)
__MINICUDA_VECTORS(int, int, 8, 16)
__MINICUDA_VECTORS(uint, unsigned, 8, 16)
__MINICUDA_VECTORS(long, long, 16, 16)
__MINICUDA_VECTORS(ulong, unsigned long, 16, 16)
__MINICUDA_VECTORS(longlong, long long, 16, 16)
__MINICUDA_VECTORS(ulonglong, unsigned long long, 16, 16)
__MINICUDA_VECTORS(float, float, 8, 16)
__MINICUDA_VECTORS(double, double, 16, 16)
#undef __MINICUDA_VECTORS
#undef __MINICUDA_MAKE

struct dim3 {
    unsigned x, y, z;
#ifdef __cplusplus
    __host__ __device__ constexpr dim3(unsigned vx = 1, unsigned vy = 1, unsigned vz = 1) : x(vx), y(vy), z(vz) {}
    __host__ __device__ constexpr dim3(uint3 v) : x(v.x), y(v.y), z(v.z) {}
    __host__ __device__ constexpr operator uint3() const { return {x, y, z}; }
#endif
};
