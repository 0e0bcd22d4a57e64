// Every lane's address is worked out, but only the even lanes, whose addresses are aligned, use theirs.
#include <stdio.h>

__global__ void swap_pairs(float *out) {
    __shared__ float row[64];
    int t = threadIdx.x;
    row[t] = t;
    __syncthreads();
    if (t % 2 == 0) {
        float2 pair = *(float2 *)&row[t];
        *(float2 *)&row[t] = make_float2(pair.y, pair.x);
    }
    __syncthreads();
    out[t] = row[t];
}

int main() {
    float *out;
    int wrong = 0;
    cudaMallocManaged(&out, 64 * sizeof(float));
    swap_pairs<<<1, 64>>>(out);
    cudaDeviceSynchronize();
    for (int t = 0; t < 64; t++) wrong += out[t] != (t ^ 1);
    puts(wrong ? "FAIL" : "PASS");
    return wrong;
}
