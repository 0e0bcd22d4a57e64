// cudaMalloc was given a number of elements, so the copy is eight times the buffer.
#include <cstdio>
#include <vector>

__global__ void drift(double *x, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) x[i] += 0.25;
}

int main() {
    const int n = 200;
    std::vector<double> h(n, 1.0);
    double *x;
    cudaMalloc(&x, n);
    cudaError_t status = cudaMemcpy(x, h.data(), n * sizeof(double), cudaMemcpyHostToDevice); // FAULT: bad-copy
    if (status == cudaSuccess) {
        drift<<<2, 128>>>(x, n);
        cudaMemcpy(h.data(), x, n * sizeof(double), cudaMemcpyDeviceToHost);
    }
    printf("%g\n", h[0]);
    cudaFree(x);
    return 0;
}

// REPAIR: cudaMalloc(&x, n) => cudaMalloc(&x, n * sizeof(double))
