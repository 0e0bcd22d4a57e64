// The reduction's barrier sits inside the branch, so the idle threads run on and wait
// at a different one.
#include <cstdio>

__global__ void normalize(float *data) {
    __shared__ float partial[128];
    int t = threadIdx.x;
    partial[t] = data[t];
    __syncthreads();
    for (int step = 64; step > 0; step /= 2) {
        if (t < step) {
            partial[t] += partial[t + step];
            __syncthreads(); // FAULT: barrier-divergence
        }
    }
    __syncthreads(); // FAULT: barrier-divergence
    data[t] /= partial[0]; // FAULT: race
}

int main() {
    const int n = 128;
    float h[n];
    for (int i = 0; i < n; i++) h[i] = 1.0f;
    float *data;
    cudaMalloc(&data, sizeof h);
    cudaMemcpy(data, h, sizeof h, cudaMemcpyHostToDevice);
    normalize<<<1, n>>>(data);
    cudaMemcpy(h, data, sizeof h, cudaMemcpyDeviceToHost);
    printf("%g\n", h[0]);
    cudaFree(data);
    return 0;
}

// REPAIR: if (t < step) { => {
// REPAIR: partial[t] += => if (t < step) partial[t] +=
