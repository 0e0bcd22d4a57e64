// launch: sum<<<1, 4>>>(zeros(4))
__device__ int sum_down(int n) {
    return n + sum_down(n - 1);  // FAILS: stack-overflow
}

__global__ void sum(int *out) { out[threadIdx.x] = sum_down(threadIdx.x); }
