// Half-precision floats, on the host and the device. `narrow_float/` has the definitions, which both 16-bit formats share.
#ifndef __CUDA_FP16_H__
#define __CUDA_FP16_H__
#define __CUDA_FP16_TYPES_EXIST__

#include "narrow_float/formats.h"

#define MC_ONE __half
#define MC_TWO __half2
#define MC_ONE_RAW __half_raw
#define MC_TWO_RAW __half2_raw
#define MC_FORMAT __mc_narrow_float::binary16
#define MC_NAME(before, after) before##half##after
#ifdef __CUDA_NO_HALF_OPERATORS__
#define MC_NO_OPERATORS
#endif
#include "narrow_float/define.h"

__MC_BOTH __half2 __half2half2(__half a) { return __half2(a, a); }

typedef __half half, nv_half, __nv_half;
typedef __half2 half2, nv_half2, __nv_half2;
typedef __half_raw __nv_half_raw;
typedef __half2_raw __nv_half2_raw;

#define CUDART_ZERO_FP16 __ushort_as_half(0x0000)
#define CUDART_NEG_ZERO_FP16 __ushort_as_half(0x8000)
#define CUDART_MIN_DENORM_FP16 __ushort_as_half(0x0001)
#define CUDART_ONE_FP16 __ushort_as_half(0x3c00)
#define CUDART_MAX_NORMAL_FP16 __ushort_as_half(0x7bff)
#define CUDART_INF_FP16 __ushort_as_half(0x7c00)
#define CUDART_NAN_FP16 __ushort_as_half(0x7fff)

#endif
