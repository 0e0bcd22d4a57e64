// This kernel averages two arrays, giving each thread one run of elements. That suits a CPU. Make it suit a GPU.
//
// Global memory is fetched in sectors of 32 bytes. A warp's load or store is one request, and costs as many sectors as
// its lanes touch: 4 if they take 32 floats side by side, and 32 if they are far apart. So what counts is where
// neighbouring threads are at the same moment. `minicuda profile blend.cu` shows the cost of each line.
//
// The launch may have any number of threads.
// Budgets: 5 sectors per request, and on average 24 of a warp's 32 lanes are at work.
//
// launch: blend<<<2, 64>>>(iota(2000), ones(2000), zeros(2000), 2000)
__global__ void blend(const float *a, const float *b, float *out, int n) {
    int threads = gridDim.x * blockDim.x;
    int each = (n + threads - 1) / threads;
    int first = (blockIdx.x * blockDim.x + threadIdx.x) * each;
    for (int i = first; i < min(first + each, n); i++) {
        out[i] = (a[i] + b[i]) / 2;
    }
}
