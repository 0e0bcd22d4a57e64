// cuBLAS's types and functions, under the names that the library exports. Programs include `cublas_v2.h`.
#ifndef CUBLAS_API_H_
#define CUBLAS_API_H_

#include <cuda_runtime.h>
#include <library_types.h>
#ifdef __cplusplus
#include <cuComplex.h>
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#endif

#define CUBLAS_VER_MAJOR 12
#define CUBLAS_VER_MINOR 4
#define CUBLAS_VER_PATCH 0
#define CUBLAS_VERSION 120400

typedef enum {
    CUBLAS_STATUS_SUCCESS = 0, CUBLAS_STATUS_NOT_INITIALIZED = 1, CUBLAS_STATUS_ALLOC_FAILED = 3,
    CUBLAS_STATUS_INVALID_VALUE = 7, CUBLAS_STATUS_ARCH_MISMATCH = 8, CUBLAS_STATUS_MAPPING_ERROR = 11,
    CUBLAS_STATUS_EXECUTION_FAILED = 13, CUBLAS_STATUS_INTERNAL_ERROR = 14, CUBLAS_STATUS_NOT_SUPPORTED = 15,
    CUBLAS_STATUS_LICENSE_ERROR = 16
} cublasStatus_t;

typedef enum { CUBLAS_OP_N, CUBLAS_OP_T, CUBLAS_OP_C, CUBLAS_OP_HERMITAN = CUBLAS_OP_C } cublasOperation_t;
typedef enum { CUBLAS_FILL_MODE_LOWER, CUBLAS_FILL_MODE_UPPER, CUBLAS_FILL_MODE_FULL } cublasFillMode_t;
typedef enum { CUBLAS_DIAG_NON_UNIT, CUBLAS_DIAG_UNIT } cublasDiagType_t;
typedef enum { CUBLAS_SIDE_LEFT, CUBLAS_SIDE_RIGHT } cublasSideMode_t;
typedef enum { CUBLAS_POINTER_MODE_HOST, CUBLAS_POINTER_MODE_DEVICE } cublasPointerMode_t;
typedef enum { CUBLAS_ATOMICS_NOT_ALLOWED, CUBLAS_ATOMICS_ALLOWED } cublasAtomicsMode_t;

typedef enum {
    CUBLAS_DEFAULT_MATH, CUBLAS_TENSOR_OP_MATH, CUBLAS_PEDANTIC_MATH, CUBLAS_TF32_TENSOR_OP_MATH,
    CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION = 16
} cublasMath_t;

typedef enum {
    CUBLAS_COMPUTE_16F = 64, CUBLAS_COMPUTE_16F_PEDANTIC, CUBLAS_COMPUTE_32F = 68, CUBLAS_COMPUTE_32F_PEDANTIC,
    CUBLAS_COMPUTE_64F, CUBLAS_COMPUTE_64F_PEDANTIC, CUBLAS_COMPUTE_32I, CUBLAS_COMPUTE_32I_PEDANTIC,
    CUBLAS_COMPUTE_32F_FAST_16F, CUBLAS_COMPUTE_32F_FAST_16BF, CUBLAS_COMPUTE_32F_FAST_TF32 = 77
} cublasComputeType_t;

// The choice of algorithm is a hint.
typedef enum {
    CUBLAS_GEMM_DFALT = -1, CUBLAS_GEMM_DEFAULT = -1, CUBLAS_GEMM_ALGO0, CUBLAS_GEMM_ALGO1, CUBLAS_GEMM_ALGO2,
    CUBLAS_GEMM_ALGO23 = 23, CUBLAS_GEMM_DFALT_TENSOR_OP = 99, CUBLAS_GEMM_DEFAULT_TENSOR_OP = 99,
    CUBLAS_GEMM_ALGO0_TENSOR_OP, CUBLAS_GEMM_ALGO1_TENSOR_OP, CUBLAS_GEMM_ALGO15_TENSOR_OP = 115
} cublasGemmAlgo_t;

typedef cudaDataType cublasDataType_t;
typedef struct cublasContext *cublasHandle_t;

#ifndef __MINICUDA_DEVICE__
#ifdef __cplusplus
extern "C" {
#endif

cublasStatus_t cublasCreate_v2(cublasHandle_t *handle);
cublasStatus_t cublasDestroy_v2(cublasHandle_t handle);
cublasStatus_t cublasGetVersion_v2(cublasHandle_t handle, int *version);
cublasStatus_t cublasSetStream_v2(cublasHandle_t handle, cudaStream_t stream);
cublasStatus_t cublasGetStream_v2(cublasHandle_t handle, cudaStream_t *stream);
cublasStatus_t cublasSetPointerMode_v2(cublasHandle_t handle, cublasPointerMode_t mode);
cublasStatus_t cublasGetPointerMode_v2(cublasHandle_t handle, cublasPointerMode_t *mode);
cublasStatus_t cublasSetMathMode(cublasHandle_t handle, cublasMath_t mode);
cublasStatus_t cublasGetMathMode(cublasHandle_t handle, cublasMath_t *mode);
cublasStatus_t cublasSetAtomicsMode(cublasHandle_t handle, cublasAtomicsMode_t mode);
cublasStatus_t cublasGetAtomicsMode(cublasHandle_t handle, cublasAtomicsMode_t *mode);
cublasStatus_t cublasSetWorkspace_v2(cublasHandle_t handle, void *workspace, size_t bytes);
const char *cublasGetStatusName(cublasStatus_t status);
const char *cublasGetStatusString(cublasStatus_t status);

#define MINICUDA_TRANSFERS(Verb)                                                                                      \
    cublasStatus_t cublas##Verb##Vector(int n, int size, const void *x, int incx, void *y, int incy);                 \
    cublasStatus_t cublas##Verb##VectorAsync(int n, int size, const void *x, int incx, void *y, int incy,             \
                                             cudaStream_t stream);                                                    \
    cublasStatus_t cublas##Verb##Matrix(int rows, int columns, int size, const void *A, int lda, void *B, int ldb);   \
    cublasStatus_t cublas##Verb##MatrixAsync(int rows, int columns, int size, const void *A, int lda, void *B,        \
                                             int ldb, cudaStream_t stream);
MINICUDA_TRANSFERS(Set)
MINICUDA_TRANSFERS(Get)
#undef MINICUDA_TRANSFERS

#define MINICUDA_ROUTINES(X, x_, T)                                                                                   \
    cublasStatus_t cublas##X##axpy_v2(cublasHandle_t, int n, const T *alpha, const T *x, int incx, T *y, int incy);   \
    cublasStatus_t cublas##X##scal_v2(cublasHandle_t, int n, const T *alpha, T *x, int incx);                         \
    cublasStatus_t cublas##X##copy_v2(cublasHandle_t, int n, const T *x, int incx, T *y, int incy);                   \
    cublasStatus_t cublas##X##swap_v2(cublasHandle_t, int n, T *x, int incx, T *y, int incy);                         \
    cublasStatus_t cublas##X##rot_v2(cublasHandle_t, int n, T *x, int incx, T *y, int incy, const T *c, const T *s);  \
    cublasStatus_t cublas##X##dot_v2(cublasHandle_t, int n, const T *x, int incx, const T *y, int incy, T *result);   \
    cublasStatus_t cublas##X##nrm2_v2(cublasHandle_t, int n, const T *x, int incx, T *result);                        \
    cublasStatus_t cublas##X##asum_v2(cublasHandle_t, int n, const T *x, int incx, T *result);                        \
    cublasStatus_t cublasI##x_##amax_v2(cublasHandle_t, int n, const T *x, int incx, int *result);                    \
    cublasStatus_t cublasI##x_##amin_v2(cublasHandle_t, int n, const T *x, int incx, int *result);                    \
    cublasStatus_t cublas##X##gemv_v2(cublasHandle_t, cublasOperation_t, int m, int n, const T *alpha, const T *A,    \
                                      int lda, const T *x, int incx, const T *beta, T *y, int incy);                  \
    cublasStatus_t cublas##X##symv_v2(cublasHandle_t, cublasFillMode_t, int n, const T *alpha, const T *A, int lda,   \
                                      const T *x, int incx, const T *beta, T *y, int incy);                           \
    cublasStatus_t cublas##X##ger_v2(cublasHandle_t, int m, int n, const T *alpha, const T *x, int incx, const T *y,  \
                                     int incy, T *A, int lda);                                                        \
    cublasStatus_t cublas##X##trsv_v2(cublasHandle_t, cublasFillMode_t, cublasOperation_t, cublasDiagType_t, int n,   \
                                      const T *A, int lda, T *x, int incx);                                           \
    cublasStatus_t cublas##X##geam(cublasHandle_t, cublasOperation_t, cublasOperation_t, int m, int n,                \
                                   const T *alpha, const T *A, int lda, const T *beta, const T *B, int ldb, T *C,     \
                                   int ldc);                                                                          \
    cublasStatus_t cublas##X##syrk_v2(cublasHandle_t, cublasFillMode_t, cublasOperation_t, int n, int k,              \
                                      const T *alpha, const T *A, int lda, const T *beta, T *C, int ldc);             \
    cublasStatus_t cublas##X##trsm_v2(cublasHandle_t, cublasSideMode_t, cublasFillMode_t, cublasOperation_t,          \
                                      cublasDiagType_t, int m, int n, const T *alpha, const T *A, int lda, T *B,      \
                                      int ldb);                                                                       \
    cublasStatus_t cublas##X##getrfBatched(cublasHandle_t, int n, T *const A[], int lda, int *P, int *info, int count);
MINICUDA_ROUTINES(S, s, float)
MINICUDA_ROUTINES(D, d, double)
#undef MINICUDA_ROUTINES

// How every form of `gemm` starts.
#define MINICUDA_SHAPE cublasHandle_t handle, cublasOperation_t transa, cublasOperation_t transb, int m, int n, int k

#define MINICUDA_GEMMS(X, suffix, T)                                                                                  \
    cublasStatus_t cublas##X##gemm##suffix(MINICUDA_SHAPE, const T *alpha, const T *A, int lda, const T *B, int ldb,  \
                                           const T *beta, T *C, int ldc);                                             \
    cublasStatus_t cublas##X##gemmBatched(MINICUDA_SHAPE, const T *alpha, const T *const A[], int lda,                \
                                          const T *const B[], int ldb, const T *beta, T *const C[], int ldc,          \
                                          int count);                                                                 \
    cublasStatus_t cublas##X##gemmStridedBatched(MINICUDA_SHAPE, const T *alpha, const T *A, int lda,                 \
                                                 long long strideA, const T *B, int ldb, long long strideB,           \
                                                 const T *beta, T *C, int ldc, long long strideC, int count);
MINICUDA_GEMMS(S, _v2, float)
MINICUDA_GEMMS(D, _v2, double)
#ifdef __cplusplus
MINICUDA_GEMMS(H, , __half)

// Older programs give the compute type as a `cudaDataType`. The library tells the two apart by their values.
struct __minicuda_compute_type {
    int value;
    __minicuda_compute_type(cublasComputeType_t type) : value(type) {}
    __minicuda_compute_type(cudaDataType type) : value(type) {}
};
#else
typedef int __minicuda_compute_type;
#endif
#undef MINICUDA_GEMMS

cublasStatus_t cublasSgemmEx(MINICUDA_SHAPE, const float *alpha, const void *A, cudaDataType Atype, int lda,
                             const void *B, cudaDataType Btype, int ldb, const float *beta, void *C,
                             cudaDataType Ctype, int ldc);
cublasStatus_t cublasGemmEx(MINICUDA_SHAPE, const void *alpha, const void *A, cudaDataType Atype, int lda,
                            const void *B, cudaDataType Btype, int ldb, const void *beta, void *C, cudaDataType Ctype,
                            int ldc, __minicuda_compute_type compute, cublasGemmAlgo_t algorithm);
cublasStatus_t cublasGemmBatchedEx(MINICUDA_SHAPE, const void *alpha, const void *const A[], cudaDataType Atype,
                                   int lda, const void *const B[], cudaDataType Btype, int ldb, const void *beta,
                                   void *const C[], cudaDataType Ctype, int ldc, int count,
                                   __minicuda_compute_type compute, cublasGemmAlgo_t algorithm);
cublasStatus_t cublasGemmStridedBatchedEx(MINICUDA_SHAPE, const void *alpha, const void *A, cudaDataType Atype, int lda,
                                          long long strideA, const void *B, cudaDataType Btype, int ldb,
                                          long long strideB, const void *beta, void *C, cudaDataType Ctype, int ldc,
                                          long long strideC, int count, __minicuda_compute_type compute,
                                          cublasGemmAlgo_t algorithm);
#undef MINICUDA_SHAPE

#ifdef __cplusplus
}
#endif
#endif

#endif
