// The index is worked out three times, and the products twice.
// launch: repeats<<<1, 32>>>(iota(32), random(32), zeros(32))
__global__ void repeats(const int *a, const int *b, int *out) {
    int x = a[blockIdx.x * blockDim.x + threadIdx.x];
    int y = b[blockIdx.x * blockDim.x + threadIdx.x];
    int first = (x * y + x) * (x ^ y) + (x | y), second = (y | x) + (y ^ x) * (x + y * x);
    out[threadIdx.x + blockDim.x * blockIdx.x] = first * second + (x - y) * (y - x);
}
