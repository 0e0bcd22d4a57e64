// Each of these gives the right answer here, and often on a GPU too.

// launch: unfenced_flag<<<2, 1>>>(zeros(1), zeros(1), zeros(1))
__global__ void unfenced_flag(int *data, int *flag, int *out) {
    if (blockIdx.x == 0) {
        *data = 42; // FAULT: race
        atomicExch(flag, 1);
    } else {
        while (atomicAdd(flag, 0) == 0) {}
        *out = *data; // FAULT: race
    }
}

// launch: fence_too_narrow<<<2, 1>>>(zeros(1), zeros(1), zeros(1))
__global__ void fence_too_narrow(int *data, int *flag, int *out) {
    if (blockIdx.x == 0) {
        *data = 42; // FAULT: race
        __threadfence_block();
        atomicExch(flag, 1);
    } else {
        while (atomicAdd(flag, 0) == 0) {}
        *out = *data; // FAULT: race
    }
}

// launch: two_locks<<<2, 1>>>(zeros(2), zeros(1))
__global__ void two_locks(int *locks, int *total) {
    while (atomicCAS(&locks[blockIdx.x], 0, 1) != 0) {}
    *total += 1; // FAULT: race
    __threadfence();
    atomicExch(&locks[blockIdx.x], 0);
}

// launch: cleared_by_the_first<<<2, 32>>>(zeros(1))
__global__ void cleared_by_the_first(int *total) {
    if (blockIdx.x == 0 && threadIdx.x == 0) *total = 0; // FAULT: race
    __syncthreads();
    atomicAdd(total, 1); // FAULT: race
}

// launch: warp_barrier_for_a_block<<<1, 64>>>(zeros(64))
__global__ void warp_barrier_for_a_block(int *out) {
    __shared__ int stage[64];
    stage[threadIdx.x] = 1; // FAULT: race
    __syncwarp();
    if (threadIdx.x >= 32) out[threadIdx.x] = stage[threadIdx.x - 32]; // FAULT: race
}

// launch: last_one_wins<<<1, 4>>>(zeros(1))
__global__ void last_one_wins(int *out) {
    *out = threadIdx.x; // FAULT: race
}

// launch: part_of_a_word<<<1, 2>>>(zeros(1))
__global__ void part_of_a_word(int *word) {
    if (threadIdx.x == 0) *word = 0x01020304; // FAULT: race
    else reinterpret_cast<char *>(word)[3] = 9; // FAULT: race
}

// launch: volatile_is_no_fence<<<2, 1>>>(zeros(2), zeros(1), zeros(1))
__global__ void volatile_is_no_fence(volatile int *parts, int *done, int *out) {
    parts[blockIdx.x] = 5; // FAULT: race
    if (atomicAdd(done, 1) == 1) *out = parts[0] + parts[1]; // FAULT: race
}
