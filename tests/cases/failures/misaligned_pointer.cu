// An int must start on a multiple of four.
__global__ void store(int *out) {
    out[threadIdx.x] = 1;  // FAILS: misaligned
}

int main() {
    char *bytes;
    cudaMalloc(&bytes, 256);
    store<<<1, 32>>>((int *)(bytes + 2));
    cudaDeviceSynchronize();
    return 0;
}
