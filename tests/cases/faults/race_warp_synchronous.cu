// The steps of a one-warp reduction rely on lockstep. volatile is no substitute for
// __syncwarp().
#include <cstdio>

__global__ void warp_sum(const int *in, int *out) {
    __shared__ int partial[32];
    volatile int *v = partial;
    int lane = threadIdx.x;
    v[lane] = in[lane];
    __syncthreads();
    for (int step = 16; step > 0; step /= 2) {
        if (lane < step) v[lane] = v[lane] + v[lane + step]; // FAULT: race
    }
    if (lane == 0) *out = v[0];
}

int main() {
    int h[32], result;
    for (int i = 0; i < 32; i++) h[i] = i + 1;
    int *in, *out;
    cudaMalloc(&in, sizeof h);
    cudaMalloc(&out, sizeof result);
    cudaMemcpy(in, h, sizeof h, cudaMemcpyHostToDevice);
    warp_sum<<<1, 32>>>(in, out);
    cudaMemcpy(&result, out, sizeof result, cudaMemcpyDeviceToHost);
    printf("%d\n", result);
    cudaFree(in);
    cudaFree(out);
    return 0;
}

// REPAIR: v[lane + step]; => v[lane + step]; __syncwarp();
