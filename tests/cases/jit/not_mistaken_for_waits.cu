// Loops around atomics and warp operations that wait for nobody, and so must stay on the JIT.
#include <stdio.h>

__device__ void atomic_max(float *address, float value) {
    int *bits = (int *)address, old = *bits, assumed;
    do {
        assumed = old;
        old = atomicCAS(bits, assumed, __float_as_int(fmaxf(value, __int_as_float(assumed))));
    } while (old != assumed);
}

__global__ void compact(int *out, int *count, float *largest, int n) {
    for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x) {
        if (i % 3 == 0 && atomicAdd(count, 1) < n) out[i] = 1;
        atomic_max(largest, i);
    }
}

// A step of a breadth-first search: the limit is read from memory in every round.
__global__ void claim_neighbours(const int *ends, int *visited, int *count) {
    for (int edge = 0; edge < ends[threadIdx.x]; edge++)
        if (atomicCAS(&visited[edge], 0, 1) == 0) atomicAdd(count, 1);
}

// Whole warps take different paths, each with its own shuffles.
__global__ void specialised_warps(int *out) {
    int value = threadIdx.x;
    if (threadIdx.x / 32 == 0)
        value = __shfl_xor_sync(0xffffffff, value, 1);
    else
        value = -__shfl_xor_sync(0xffffffff, value, 2);
    out[threadIdx.x] = __shfl_xor_sync(0xffffffff, value, 4);
}

int main() {
    int *out, *count;
    float *largest;
    cudaMallocManaged(&out, 1000 * sizeof(int));
    cudaMallocManaged(&count, sizeof(int));
    cudaMallocManaged(&largest, sizeof(float));
    *count = 0, *largest = 0;
    compact<<<3, 64>>>(out, count, largest, 1000);
    specialised_warps<<<1, 64>>>(out);
    cudaDeviceSynchronize();
    bool ok = *count == 334 && *largest == 999 && out[0] == 5 && out[32] == -38;
    for (int i = 0; i < 200; i++) out[i] = i < 64 ? i : 0;
    claim_neighbours<<<1, 64>>>(out, out + 100, count);
    cudaDeviceSynchronize();
    ok = ok && *count == 334 + 63;
    puts(ok ? "PASS" : "FAIL");
    return !ok;
}
