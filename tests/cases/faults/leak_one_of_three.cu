// Three buffers are allocated and two are freed.
#include <cstdio>

__global__ void add(const int *a, const int *b, int *c) {
    c[threadIdx.x] = a[threadIdx.x] + b[threadIdx.x];
}

int main() {
    const int n = 64;
    int h[n];
    for (int i = 0; i < n; i++) h[i] = i;
    int *a, *b, *c;
    cudaMalloc(&a, sizeof h);
    cudaMalloc(&b, sizeof h); // FAULT: leak
    cudaMalloc(&c, sizeof h);
    cudaMemcpy(a, h, sizeof h, cudaMemcpyHostToDevice);
    cudaMemcpy(b, h, sizeof h, cudaMemcpyHostToDevice);
    add<<<1, n>>>(a, b, c);
    cudaMemcpy(h, c, sizeof h, cudaMemcpyDeviceToHost);
    printf("%d\n", h[n - 1]);
    cudaFree(a);
    cudaFree(c);
    return 0;
}

// REPAIR: cudaFree(c); => cudaFree(b); cudaFree(c);
