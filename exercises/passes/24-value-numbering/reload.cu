// The two loads of `x[t]` look alike, and so do the two atomics.
// launch: reload<<<1, 32>>>(iota(32), zeros(32))
__global__ void reload(int *x, int *out) {
    int t = threadIdx.x;
    int before = x[t];
    x[t] = before * 3 + 1;
    out[t] = x[t] - before;
    atomicAdd(&out[t], 5);
    atomicAdd(&out[t], 5);
}
