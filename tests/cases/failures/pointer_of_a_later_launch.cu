// The first launch shows that the kernel needs no bounds checks. That must not excuse the second.
__global__ void clear(float *data) {
    data[blockIdx.x * blockDim.x + threadIdx.x] = 0;  // FAILS: out-of-bounds
}

int main() {
    float *data;
    cudaMalloc(&data, 1 << 20);
    clear<<<1024, 256>>>(data);
    clear<<<1024, 256>>>(data + (1 << 17));
    cudaDeviceSynchronize();
}
