// An output larger than the caches is written past them, from whatever address and up to whatever end.
#include <stdio.h>

__global__ void fill(double *out, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) out[i] = i;
}

int main() {
    const int n = (1 << 22) + 77;
    double *out;
    cudaMallocManaged(&out, (n + 2) * sizeof(double));
    int bad = 0;
    for (int shift = 0; shift < 2; shift++) {
        out[n + shift] = -1;
        fill<<<n / 256 + 1, 256>>>(out + shift, n);
        cudaDeviceSynchronize();
        for (int i = 0; i <= n; i++) bad += out[i + shift] != (i < n ? i : -1);
    }
    puts(bad ? "FAIL" : "PASS");
    return bad != 0;
}
