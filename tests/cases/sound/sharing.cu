// Threads that share memory in ways which look like races, and are not.
// FALLBACK

// launch: one_flag<<<4, 64>>>(iota(256), zeros(1))
__global__ void one_flag(const int *in, int *found) {
    __shared__ bool any;
    any = false;
    __syncthreads();
    if (in[blockIdx.x * 64 + threadIdx.x] % 3 == 0) any = true;
    __syncthreads();
    if (any) *found = 1;
}

// launch: swap_loop<<<4, 64>>>(random(256), zeros(1))
__global__ void swap_loop(const float *in, float *largest) {
    int *word = reinterpret_cast<int *>(largest), seen = *word, assumed;
    do {
        assumed = seen;
        float next = fmaxf(__int_as_float(assumed), in[blockIdx.x * 64 + threadIdx.x]);
        seen = atomicCAS(word, assumed, __float_as_int(next));
    } while (seen != assumed);
}

// launch: locked<<<4, 64>>>(zeros(1), zeros(1))
__global__ void locked(int *lock, int *total) {
    while (atomicCAS(lock, 0, 1) != 0) {}
    __threadfence();
    *total += 1;
    __threadfence();
    atomicExch(lock, 0);
}

// launch: relay<<<5, 32>>>(zeros(160), zeros(5))
__global__ void relay(int *data, volatile int *done) {
    int block = blockIdx.x, sum = 1;
    if (threadIdx.x == 0 && block > 0) while (!done[block - 1]) {}
    __syncthreads();
    for (int i = 0; i < block * 32; i++) sum ^= data[i];
    data[block * 32 + threadIdx.x] = sum;
    __syncthreads();
    if (threadIdx.x == 0) {
        __threadfence();
        done[block] = 1;
    }
}

// launch: half_warps<<<1, 32>>>(zeros(32))
__global__ void half_warps(int *out) {
    __shared__ int stage[32];
    stage[threadIdx.x] = threadIdx.x;
    __syncwarp(threadIdx.x < 16 ? 0xffff : 0xffff0000);
    out[threadIdx.x] = stage[threadIdx.x ^ 15];
}

// launch: neighbouring_bytes<<<2, 64>>>(zeros(128))
__global__ void neighbouring_bytes(char *bytes) {
    bytes[threadIdx.x * 2 + blockIdx.x] += threadIdx.x;
}

// launch: give_up_early<<<4, 32>>>(zeros(1), zeros(128))
__global__ void give_up_early(volatile int *found, int *out) {
    if (*found) return;
    out[blockIdx.x * 32 + threadIdx.x] = 1;
    __syncwarp();
    if (blockIdx.x == 1 && threadIdx.x == 7) *found = 1;
}
