// Complex numbers as pairs of floats or doubles, on the host and the device.
#ifndef CU_COMPLEX_H_
#define CU_COMPLEX_H_

#include <cuda_runtime.h>
#include <math.h>

typedef float2 cuFloatComplex, cuComplex;
typedef double2 cuDoubleComplex;

#define MC_BOTH static inline __host__ __device__

// `f` is the suffix of the functions' names. Division scales its operands, so that squaring cannot overflow.
#define MC_COMPLEX(C, T, f)                                                                                       \
    MC_BOTH C make_##C(T real, T imaginary) { return make_##T##2(real, imaginary); }                              \
    MC_BOTH T cuCreal##f(C a) { return a.x; }                                                                     \
    MC_BOTH T cuCimag##f(C a) { return a.y; }                                                                     \
    MC_BOTH T cuCabs##f(C a) { return hypot##f(a.x, a.y); }                                                       \
    MC_BOTH C cuConj##f(C a) { return make_##C(a.x, -a.y); }                                                      \
    MC_BOTH C cuCadd##f(C a, C b) { return make_##C(a.x + b.x, a.y + b.y); }                                      \
    MC_BOTH C cuCsub##f(C a, C b) { return make_##C(a.x - b.x, a.y - b.y); }                                      \
    MC_BOTH C cuCmul##f(C a, C b) { return make_##C(a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x); }              \
    MC_BOTH C cuCfma##f(C a, C b, C c) { return cuCadd##f(cuCmul##f(a, b), c); }                                  \
    MC_BOTH C cuCdiv##f(C a, C b) {                                                                               \
        T scale = 1 / (fabs##f(b.x) + fabs##f(b.y)), x = b.x * scale, y = b.y * scale;                            \
        C product = cuCmul##f(make_##C(a.x * scale, a.y * scale), make_##C(x, -y));                               \
        return make_##C(product.x / (x * x + y * y), product.y / (x * x + y * y));                                \
    }
MC_COMPLEX(cuFloatComplex, float, f)
MC_COMPLEX(cuDoubleComplex, double, )

MC_BOTH cuComplex make_cuComplex(float real, float imaginary) { return make_float2(real, imaginary); }
MC_BOTH cuDoubleComplex cuComplexFloatToDouble(cuFloatComplex a) { return make_double2(a.x, a.y); }
MC_BOTH cuFloatComplex cuComplexDoubleToFloat(cuDoubleComplex a) { return make_float2((float)a.x, (float)a.y); }

#undef MC_COMPLEX
#undef MC_BOTH

#endif
