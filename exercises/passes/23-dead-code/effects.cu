// Nothing uses a result of the atomic or of the barrier.
// launch: effects<<<1, 64>>>(random(64), zeros(64), zeros(1))
__global__ void effects(const int *in, int *out, int *total) {
    __shared__ int passed[64];
    int x = in[threadIdx.x];
    passed[threadIdx.x] = x;
    if (x > 50) atomicAdd(total, x * 2);
    __syncthreads();
    out[threadIdx.x] = passed[63 - threadIdx.x];
}
