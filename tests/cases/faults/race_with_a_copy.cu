// The copy is in a stream of its own, and does not wait for the kernel.
__global__ void fill(int *data) {
    data[threadIdx.x] = 7; // FAULT: race
}

int main() {
    int *data, *host;
    cudaStream_t working, copying;
    cudaStreamCreate(&working);
    cudaStreamCreate(&copying);
    cudaMalloc(&data, 32 * sizeof(int));
    cudaMallocHost(&host, 32 * sizeof(int));
    fill<<<1, 32, 0, working>>>(data);
    cudaMemcpyAsync(host, data, 32 * sizeof(int), cudaMemcpyDeviceToHost, copying); // FAULT: race
    cudaFree(data);
    cudaFreeHost(host);
}

// REPAIR: ToHost, copying => ToHost, working
