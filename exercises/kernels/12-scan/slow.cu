// Each thread adds up everything before it.
__global__ void running_totals(const int *in, int *out, int n) {
    int start = blockIdx.x * blockDim.x, i = start + threadIdx.x;
    if (i >= n) return;
    int sum = 0;
    for (int j = start; j <= i; j++) sum += in[j];
    out[i] = sum;
}
