// The program never asks, and is told anyway.
__global__ void store(int *out) {
    out[threadIdx.x] = 1;  // FAILS: null-pointer
}

int main() {
    store<<<1, 32>>>(nullptr);
    cudaDeviceSynchronize();
    return 0;
}
