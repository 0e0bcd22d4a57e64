// No barrier between filling the shared array and reading another thread's element.
// A read that comes too early sees unwritten memory, but the cause is the race.
#include <cstdio>

__global__ void reverse(int *data) {
    __shared__ int stage[128];
    int t = threadIdx.x;
    stage[t] = data[t]; // FAULT: race
    data[t] = stage[127 - t]; // FAULT: race
}

int main() {
    const int n = 128;
    int h[n];
    for (int i = 0; i < n; i++) h[i] = i;
    int *data;
    cudaMalloc(&data, sizeof h);
    cudaMemcpy(data, h, sizeof h, cudaMemcpyHostToDevice);
    reverse<<<1, n>>>(data);
    cudaMemcpy(h, data, sizeof h, cudaMemcpyDeviceToHost);
    printf("%d\n", h[0]);
    cudaFree(data);
    return 0;
}

// REPAIR: data[t] = stage => __syncthreads(); data[t] = stage
