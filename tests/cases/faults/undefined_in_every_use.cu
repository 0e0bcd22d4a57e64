// Each is reported where the value is first read, wherever it is used.
struct Pair {
    int set, unset;
};

__device__ int twice(int x) { return 2 * x; }

// launch: uses<<<1, 2>>>(zeros(2), zeros(2))
__global__ void uses(int *out, float *real) {
    __shared__ int never[8];
    int t = threadIdx.x;
    int condition = never[0]; // FAULT: uninitialized
    int index = never[1]; // FAULT: uninitialized
    int addend = never[2]; // FAULT: uninitialized
    int printed = never[3]; // FAULT: uninitialized
    int passed = never[4]; // FAULT: uninitialized
    float angle = never[5]; // FAULT: uninitialized
    int shuffled = never[6]; // FAULT: uninitialized
    int ignored = never[7] + 1;
    if (condition > 0) out[t] = 1;
    out[t + (index & 0x100)] = 2;
    atomicAdd(&out[t], addend);
    printf("%d\n", printed);
    out[t] = twice(passed);
    real[t] = sinf(angle);
    out[t] = __shfl_xor_sync(3, shuffled, 1) + 1;
}

// launch: variables<<<1, 2>>>(zeros(2), 1)
__global__ void variables(int *out, int n) {
    int t = threadIdx.x, sometimes, sums[2];
    if (t < n) sometimes = 1;
    out[t] = sometimes; // FAULT: uninitialized
    sums[0] = 0;
    for (int k = 0; k <= n; k++) sums[k] += k; // FAULT: uninitialized
    out[t] = sums[t];
    Pair pair;
    pair.set = 1;
    out[t] = pair.set + pair.unset; // FAULT: uninitialized
}

// launch: uncleared_flag<<<1, 64>>>()
__global__ void uncleared_flag() {
    __shared__ volatile int ready;
    if (threadIdx.x == 0) ready = 1;
    if (threadIdx.x == 32) while (!ready) {} // FAULT: uninitialized
}
