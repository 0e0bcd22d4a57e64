// The thread that would set the flag is held at a barrier, which the waiting one never reaches.
// launch: wait_for_each_other<<<1, 64>>>(zeros(1))
__global__ void wait_for_each_other(volatile int *flag) {
    if (threadIdx.x == 0) while (*flag == 0) {} // FAULT: deadlock
    __syncthreads();
    if (threadIdx.x == 32) *flag = 1;
}

// REPAIR: __syncthreads(); =>
