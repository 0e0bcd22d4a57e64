// One kernel, launched in so many ways that the JIT runs out of specialised versions.
#include <stdio.h>

__global__ void reverse(int *out, int offset) {
    extern __shared__ int tile[];
    int size = blockDim.x * blockDim.y * blockDim.z;
    int t = (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;
    tile[t] = t + offset;
    int evens = __syncthreads_count(t % 2 == 0);
    out[blockIdx.x * size + t] = tile[size - 1 - t] * 1000 + evens;
}

int main() {
    int *out, bad = 0, round = 0;
    cudaMallocManaged(&out, 3 * 1024 * sizeof(int));
    for (dim3 block : {dim3(64), dim3(64), dim3(64), dim3(1), dim3(33), dim3(1024), dim3(16, 16), dim3(32, 3, 2),
                       dim3(5, 7, 3), dim3(1, 100), dim3(64)}) {
        int size = block.x * block.y * block.z, blocks = 1 + ++round % 3;
        reverse<<<blocks, block, size * sizeof(int)>>>(out, round);
        cudaDeviceSynchronize();
        for (int i = 0; i < blocks * size; i++) bad += out[i] != (size - 1 - i % size + round) * 1000 + (size + 1) / 2;
    }
    puts(bad ? "FAIL" : "PASS");
    return bad != 0;
}
