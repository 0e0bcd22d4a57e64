// bfloat16, on the host and the device. `narrow_float/` has the definitions, which both 16-bit formats share.
#ifndef __CUDA_BF16_H__
#define __CUDA_BF16_H__
#define __CUDA_BF16_TYPES_EXIST__

#include "cuda_fp16.h"

#define MC_ONE __nv_bfloat16
#define MC_TWO __nv_bfloat162
#define MC_ONE_RAW __nv_bfloat16_raw
#define MC_TWO_RAW __nv_bfloat162_raw
#define MC_FORMAT __mc_narrow_float::brain16
#define MC_NAME(before, after) before##bfloat16##after
#ifdef __CUDA_NO_BFLOAT16_OPERATORS__
#define MC_NO_OPERATORS
#endif
#include "narrow_float/define.h"

__MC_BOTH __nv_bfloat162 __bfloat162bfloat162(__nv_bfloat16 a) { return __nv_bfloat162(a, a); }

typedef __nv_bfloat16 nv_bfloat16;
typedef __nv_bfloat162 nv_bfloat162;

#define CUDART_ZERO_BF16 __ushort_as_bfloat16(0x0000)
#define CUDART_NEG_ZERO_BF16 __ushort_as_bfloat16(0x8000)
#define CUDART_MIN_DENORM_BF16 __ushort_as_bfloat16(0x0001)
#define CUDART_ONE_BF16 __ushort_as_bfloat16(0x3f80)
#define CUDART_MAX_NORMAL_BF16 __ushort_as_bfloat16(0x7f7f)
#define CUDART_INF_BF16 __ushort_as_bfloat16(0x7f80)
#define CUDART_NAN_BF16 __ushort_as_bfloat16(0x7fff)

#endif
