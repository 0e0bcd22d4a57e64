// The barrier between the write and the read is missing.
__global__ void reverse(int *out) {
    __shared__ int staged[64];
    int i = threadIdx.x;
    staged[i] = i;
    out[i] = staged[63 - i];
}

int main() {
    int *out;
    cudaMalloc(&out, 64 * sizeof(int));
    reverse<<<1, 64>>>(out);
    cudaDeviceSynchronize();
}
