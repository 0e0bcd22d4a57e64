// Each lane must make only the stores and atomics of its own side.
// launch: sort_out<<<1, 32>>>(random(32), ones(32), ones(32), zeros(1))
__global__ void sort_out(const int *in, int *small, int *large, int *count) {
    int t = threadIdx.x, v = in[t];
    if (v < 50) small[t] = v;
    else large[t] = v;
    if (v & 2) atomicAdd(count, 1);
}
