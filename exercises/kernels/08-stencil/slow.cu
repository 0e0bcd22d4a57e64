// Each element is loaded by seven threads.
__global__ void window_sum(const int *in, int *out, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n) return;
    int sum = 0;
    for (int j = max(i - 3, 0); j <= min(i + 3, n - 1); j++) sum += in[j];
    out[i] = sum;
}
