__global__ void gaps(const int *times, int *out, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i + 1 < n) out[i] = times[i + 1] - times[i];
}
