// cuBLAS on matrices small enough to check by eye. They are stored column by column.
#include <assert.h>
#include <cublasLt.h>
#include <cublas_v2.h>
#include <stdio.h>

#include <initializer_list>

template <class T = float> T *array(std::initializer_list<T> values) {
    T *data;
    cudaMallocManaged(&data, values.size() * sizeof(T));
    memcpy((void *)data, values.begin(), values.size() * sizeof(T));
    return data;
}

template <class T> bool holds(const T *data, std::initializer_list<double> values) {
    cudaDeviceSynchronize();
    for (double value : values)
        if (!(fabs(*data++ - value) < 1e-5)) return false;
    return true;
}

int main() {
    const cublasOperation_t N = CUBLAS_OP_N, T = CUBLAS_OP_T;
    const float zero = 0, one = 1, two = 2;
    cublasHandle_t h;
    cublasCreate(&h);

    float *x = array<float>({1, -4, 4}), *y = array<float>({1, 1, 1}), dot, every_other[3] = {};
    int at;
    cublasSaxpy(h, 3, &two, x, -1, y, 1);
    cublasSdot(h, 3, x, 1, y, 1, &dot);
    cublasIsamax(h, 3, x, 1, &at);
    cublasGetVector(2, sizeof(float), y, 1, every_other, 2);
    assert(holds(y, {9, -7, 3}) && dot == 49 && at == 2 && holds(every_other, {9, 0, -7}));
    cublasSetPointerMode(h, CUBLAS_POINTER_MODE_DEVICE);
    cublasSnrm2(h, 2, x + 1, 1, y);
    cublasSetPointerMode(h, CUBLAS_POINTER_MODE_HOST);
    assert(holds(y, {sqrt(32.0)}));

    float *a = array<float>({1, 2, 3, 4, 5, 6}), *c = array<float>({NAN, NAN, NAN, NAN});
    cublasSgemv(h, N, 2, 3, &one, a, 2, x, 1, &zero, c, 1);
    assert(holds(c, {9, 10}));
    cublasSgemm(h, N, T, 2, 2, 3, &one, a, 2, a, 2, &zero, c, 2);
    assert(holds(c, {35, 44, 44, 56}));
    cublasSgeam(h, T, N, 2, 2, &two, a, 2, &zero, nullptr, 2, c, 2);
    assert(holds(c, {2, 6, 4, 8}));
    cublasStrsm(h, CUBLAS_SIDE_RIGHT, CUBLAS_FILL_MODE_UPPER, N, CUBLAS_DIAG_NON_UNIT, 2, 2, &one, a, 2, c, 2);
    assert(holds(c, {2, 6, -0.5, -2.5}));
    cublasSgemmStridedBatched(h, T, N, 1, 1, 2, &one, a, 2, 2, a, 2, 0, &zero, c, 1, 1, 3);
    assert(holds(c, {5, 11, 17}));
    __half *halves = array<__half>({__float2half(0.5f), __float2half(3)});
    cublasGemmEx(h, T, N, 1, 1, 2, &one, halves, CUDA_R_16F, 2, halves, CUDA_R_16F, 2, &two, c, CUDA_R_32F, 1,
                 CUDA_R_32F, CUBLAS_GEMM_DEFAULT);
    assert(holds(c, {19.25}));
    assert(cublasSgemm(h, N, N, 2, 2, 2, &one, a, 1, a, 2, &zero, c, 2) == CUBLAS_STATUS_INVALID_VALUE);

    cublasLtHandle_t lt;
    cublasLtMatmulDesc_t product;
    cublasLtMatrixLayout_t square;
    cublasLtEpilogue_t epilogue = CUBLASLT_EPILOGUE_RELU_BIAS;
    float *bias = array<float>({-10, 1});
    cublasLtCreate(&lt);
    cublasLtMatrixLayoutCreate(&square, CUDA_R_32F, 2, 2, 2);
    cublasLtMatmulDescCreate(&product, CUBLAS_COMPUTE_32F, CUDA_R_32F);
    cublasLtMatmulDescSetAttribute(product, CUBLASLT_MATMUL_DESC_EPILOGUE, &epilogue, sizeof epilogue);
    cublasLtMatmulDescSetAttribute(product, CUBLASLT_MATMUL_DESC_BIAS_POINTER, &bias, sizeof bias);
    cublasLtMatmul(lt, product, &one, a, square, a, square, &zero, c, square, c, square, nullptr, nullptr, 0, 0);
    assert(holds(c, {0, 11, 5, 23}));

    int *pivots = array<int>({0, 0}), *info = array<int>({-1});
    cublasSgetrfBatched(h, 2, array<float *>({a}), 2, pivots, info, 1);
    assert(holds(a, {2, 0.5, 4, 1}) && holds(pivots, {2, 2}) && holds(info, {0}));
    cublasDestroy(h);
    assert(cublasSscal(h, 3, &two, x, 1) == CUBLAS_STATUS_NOT_INITIALIZED);
    puts("PASS");
}
