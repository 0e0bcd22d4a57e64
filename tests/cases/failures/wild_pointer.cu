// Far beyond any allocation.
__global__ void store(int *out) {
    out[threadIdx.x] = 1;  // FAILS: out-of-bounds
}

int main() {
    int *values;
    cudaMalloc(&values, 32 * sizeof(int));
    store<<<1, 32>>>(values + (1 << 30));
    cudaDeviceSynchronize();
    return 0;
}
