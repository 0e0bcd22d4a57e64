// cuBLAS's first interface, which has one hidden handle, takes scalars by value, and keeps its status for later.
#ifndef CUBLAS_H_
#define CUBLAS_H_

#include <cublas_api.h>

#define cublasStatus cublasStatus_t

#if !defined(__MINICUDA_DEVICE__) && !defined(CUBLAS_V2_H_)

// Weak, so that all of a program's files share them.
__attribute__((weak)) cublasHandle_t __minicuda_blas;
__attribute__((weak)) cublasStatus_t __minicuda_blas_status;

static inline cublasStatus_t cublasInit(void) {
    return __minicuda_blas ? CUBLAS_STATUS_SUCCESS : cublasCreate_v2(&__minicuda_blas);
}
static inline cublasHandle_t __minicuda_blas_handle(void) { return cublasInit(), __minicuda_blas; }
static inline cublasStatus_t cublasShutdown(void) {
    cublasHandle_t handle = __minicuda_blas;
    __minicuda_blas = 0;
    return cublasDestroy_v2(handle);
}
static inline cublasStatus_t cublasGetError(void) {
    cublasStatus_t status = __minicuda_blas_status;
    __minicuda_blas_status = CUBLAS_STATUS_SUCCESS;
    return status;
}
static inline cublasStatus_t cublasAlloc(int n, int size, void **pointer) {
    if (n <= 0 || size <= 0) return CUBLAS_STATUS_INVALID_VALUE;
    return cudaMalloc(pointer, (size_t)n * size) ? CUBLAS_STATUS_ALLOC_FAILED : CUBLAS_STATUS_SUCCESS;
}
static inline cublasStatus_t cublasFree(void *pointer) {
    return cudaFree(pointer) ? CUBLAS_STATUS_INTERNAL_ERROR : CUBLAS_STATUS_SUCCESS;
}
static inline cublasStatus_t cublasSetKernelStream(cudaStream_t stream) {
    return cublasSetStream_v2(__minicuda_blas_handle(), stream);
}

// Setting bit 5 makes a letter lower case. Any other letter gives a value that the library refuses.
static inline cublasOperation_t __minicuda_blas_op(char letter) {
    letter |= 32;
    return (cublasOperation_t)(letter == 'n' ? 0 : letter == 't' || letter == 'c' ? 1 : 3);
}

#define MINICUDA_CALL(name, ...) __minicuda_blas_status = name##_v2(__minicuda_blas_handle(), __VA_ARGS__)
#define MINICUDA_REDUCTION(Result, name, T)                       \
    static inline Result name(int n, const T *x, int incx) {      \
        Result result = 0;                                        \
        return MINICUDA_CALL(name, n, x, incx, &result), result;  \
    }
#define MINICUDA_ROUTINES(X, x_, T)                                                                                  \
    MINICUDA_REDUCTION(T, cublas##X##nrm2, T)                                                                        \
    MINICUDA_REDUCTION(T, cublas##X##asum, T)                                                                        \
    MINICUDA_REDUCTION(int, cublasI##x_##amax, T)                                                                    \
    MINICUDA_REDUCTION(int, cublasI##x_##amin, T)                                                                    \
    static inline T cublas##X##dot(int n, const T *x, int incx, const T *y, int incy) {                              \
        T result = 0;                                                                                                \
        return MINICUDA_CALL(cublas##X##dot, n, x, incx, y, incy, &result), result;                                  \
    }                                                                                                                \
    static inline void cublas##X##axpy(int n, T alpha, const T *x, int incx, T *y, int incy) {                       \
        MINICUDA_CALL(cublas##X##axpy, n, &alpha, x, incx, y, incy);                                                 \
    }                                                                                                                \
    static inline void cublas##X##scal(int n, T alpha, T *x, int incx) {                                             \
        MINICUDA_CALL(cublas##X##scal, n, &alpha, x, incx);                                                          \
    }                                                                                                                \
    static inline void cublas##X##copy(int n, const T *x, int incx, T *y, int incy) {                                \
        MINICUDA_CALL(cublas##X##copy, n, x, incx, y, incy);                                                         \
    }                                                                                                                \
    static inline void cublas##X##gemv(char trans, int m, int n, T alpha, const T *A, int lda, const T *x, int incx, \
                                       T beta, T *y, int incy) {                                                     \
        MINICUDA_CALL(cublas##X##gemv, __minicuda_blas_op(trans), m, n, &alpha, A, lda, x, incx, &beta, y, incy);    \
    }                                                                                                                \
    static inline void cublas##X##gemm(char transa, char transb, int m, int n, int k, T alpha, const T *A, int lda,  \
                                       const T *B, int ldb, T beta, T *C, int ldc) {                                 \
        MINICUDA_CALL(cublas##X##gemm, __minicuda_blas_op(transa), __minicuda_blas_op(transb), m, n, k, &alpha, A,   \
                      lda, B, ldb, &beta, C, ldc);                                                                   \
    }
MINICUDA_ROUTINES(S, s, float)
MINICUDA_ROUTINES(D, d, double)
#undef MINICUDA_ROUTINES
#undef MINICUDA_REDUCTION
#undef MINICUDA_CALL

#endif
#endif
