// The mask is right, but lanes fetch from lanes outside it, and what they get goes
// into the result.
#include <cstdio>

__global__ void short_sum(const int *in, int *out, int n) {
    int lane = threadIdx.x;
    unsigned mask = __ballot_sync(0xffffffff, lane < n);
    if (lane < n) {
        int sum = in[lane];
        for (int step = 16; step > 0; step /= 2) {
            sum += __shfl_down_sync(mask, sum, step); // FAULT: warp-sync
        }
        if (lane == 0) *out = sum;
    }
}

int main() {
    const int n = 20;
    int h[n], result;
    for (int i = 0; i < n; i++) h[i] = i + 1;
    int *in, *out;
    cudaMalloc(&in, sizeof h);
    cudaMalloc(&out, sizeof result);
    cudaMemcpy(in, h, sizeof h, cudaMemcpyHostToDevice);
    short_sum<<<1, 32>>>(in, out, n);
    cudaMemcpy(&result, out, sizeof result, cudaMemcpyDeviceToHost);
    printf("%d\n", result);
    cudaFree(in);
    cudaFree(out);
    return 0;
}

// REPAIR: sum += __shfl_down_sync(mask, sum, step); => int other = __shfl_down_sync(mask, sum, step); if (lane + step < n) sum += other;
