// Undefined bits that are read, and never matter.
struct Padded {
    char tag;
    double value;
};

struct Flags {
    unsigned low : 3, high : 5;
};

// launch: padding<<<1, 8>>>(zeros(16))
__global__ void padding(double *out) {
    __shared__ Padded stage[8];
    Padded mine;
    mine.tag = 1;
    mine.value = threadIdx.x;
    stage[threadIdx.x] = mine;
    __syncthreads();
    reinterpret_cast<Padded *>(out)[threadIdx.x] = stage[7 - threadIdx.x];
}

// launch: bit_fields<<<1, 8>>>(zeros(8))
__global__ void bit_fields(int *out) {
    __shared__ Flags flags[8];
    flags[threadIdx.x].low = threadIdx.x;
    out[threadIdx.x] = flags[threadIdx.x].low + 1;
}

// launch: broadcast<<<1, 32>>>(zeros(32))
__global__ void broadcast(int *out) {
    int value;
    if (threadIdx.x == 0) value = 5;
    out[threadIdx.x] = __shfl_sync(0xffffffff, value, 0);
}

// launch: short_warp<<<1, 20>>>(zeros(1))
__global__ void short_warp(int *out) {
    int sum = 1;
    for (int step = 16; step > 0; step /= 2) {
        int other = __shfl_down_sync(0xfffff, sum, step);
        if (threadIdx.x + step < 20) sum += other;
    }
    if (threadIdx.x == 0) *out = sum;
}

// launch: idle_threads<<<1, 32>>>(zeros(20), 20)
__global__ void idle_threads(float *out, int n) {
    __shared__ float stage[32];
    if (threadIdx.x < n) stage[threadIdx.x] = threadIdx.x;
    float grown = expf(stage[threadIdx.x]) / 3;
    if (threadIdx.x < n) out[threadIdx.x] = grown;
}

// launch: short_scan<<<1, 32>>>(zeros(4))
__global__ void short_scan(int *out) {
    __shared__ int sums[32];
    int t = threadIdx.x;
    if (t < 4) sums[t] = 1;
    for (int step = 1; step < 32; step *= 2) {
        __syncthreads();
        int before = t >= step ? sums[t - step] : 0;
        __syncthreads();
        sums[t] += before;
    }
    if (t < 4) out[t] = sums[t];
}
