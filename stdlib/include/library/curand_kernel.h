// cuRAND's device API: the generators XORWOW, Philox4x32-10 and MRG32k3a, and distributions over any of them.
#ifndef CURAND_KERNEL_H_
#define CURAND_KERNEL_H_

#include <cuda_runtime.h>
#include <math.h>

#include "curand.h"

// Normal numbers are made in pairs. The second waits here, and its flag says of which distribution it is.
#define MC_SPARE_NORMALS                       \
    int boxmuller_flag, boxmuller_flag_double; \
    float boxmuller_extra;                     \
    double boxmuller_extra_double;

struct curandStateXORWOW {
    unsigned d, v[5];
    MC_SPARE_NORMALS
};
struct curandStatePhilox4_32_10 {
    uint4 ctr, output;
    uint2 key;
    unsigned STATE;
    MC_SPARE_NORMALS
};
struct curandStateMRG32k3a {
    unsigned s1[3], s2[3];
    MC_SPARE_NORMALS
};
#undef MC_SPARE_NORMALS

typedef curandStateXORWOW curandStateXORWOW_t, curandState_t, curandState;
typedef curandStatePhilox4_32_10 curandStatePhilox4_32_10_t;
typedef curandStateMRG32k3a curandStateMRG32k3a_t;

#ifdef __CUDACC__
#include "curand_device/xorwow.h"
#include "curand_device/philox.h"
#include "curand_device/mrg32k3a.h"
#include "curand_device/distributions.h"
#endif

#endif
