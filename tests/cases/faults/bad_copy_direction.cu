// The copy back to the host still says host-to-device.
#include <cstdio>

__global__ void increment(int *data) {
    data[threadIdx.x] += 1;
}

int main() {
    const int n = 64;
    int h[n];
    for (int i = 0; i < n; i++) h[i] = i;
    int *data;
    cudaMalloc(&data, sizeof h);
    cudaMemcpy(data, h, sizeof h, cudaMemcpyHostToDevice);
    increment<<<1, n>>>(data);
    cudaMemcpy(h, data, sizeof h, cudaMemcpyHostToDevice); // FAULT: bad-copy
    printf("%d\n", h[0]);
    cudaFree(data);
    return 0;
}

// REPAIR: (h, data, sizeof h, cudaMemcpyHostToDevice) => (h, data, sizeof h, cudaMemcpyDeviceToHost)
