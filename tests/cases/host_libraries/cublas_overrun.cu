#include <cublas_v2.h>

int main() {
    cublasHandle_t handle;
    float *x, two = 2;
    cublasCreate(&handle);
    cudaMalloc(&x, 100);
    cublasSscal(handle, 100, &two, x, 1);  // FAILS: library-argument
}
