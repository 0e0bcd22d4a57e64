// The consumer runs in another stream and never waits for the producer.
#include <cstdio>

__global__ void produce(int *data) {
    data[threadIdx.x] = threadIdx.x + 1; // FAULT: race
}

__global__ void consume(const int *data, int *out) {
    out[threadIdx.x] = 2 * data[threadIdx.x]; // FAULT: race
}

int main() {
    const int n = 64;
    int h[n];
    int *data, *out;
    cudaMalloc(&data, sizeof h);
    cudaMalloc(&out, sizeof h);
    cudaMemset(data, 0, sizeof h);
    cudaDeviceSynchronize();
    cudaStream_t first, second;
    cudaStreamCreate(&first);
    cudaStreamCreate(&second);
    produce<<<1, n, 0, first>>>(data);
    consume<<<1, n, 0, second>>>(data, out);
    cudaDeviceSynchronize();
    cudaMemcpy(h, out, sizeof h, cudaMemcpyDeviceToHost);
    printf("%d\n", h[n - 1]);
    cudaStreamDestroy(first);
    cudaStreamDestroy(second);
    cudaFree(data);
    cudaFree(out);
    return 0;
}

// REPAIR: consume<<< => cudaEvent_t made; cudaEventCreate(&made); cudaEventRecord(made, first); cudaStreamWaitEvent(second, made); consume<<<
