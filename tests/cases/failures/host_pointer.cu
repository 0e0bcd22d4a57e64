// A kernel cannot reach the host's memory.
__global__ void store(int *out) {
    out[threadIdx.x] = 1;  // FAILS: host-pointer
}

int main() {
    int values[32];
    store<<<1, 32>>>(values);
    cudaDeviceSynchronize();
    return 0;
}
