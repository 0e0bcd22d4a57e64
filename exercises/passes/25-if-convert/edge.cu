// The branch is all that keeps the load inside the array.
// launch: pad<<<1, 32>>>(random(20), zeros(32), 20)
__global__ void pad(const int *in, int *out, int n) {
    int t = threadIdx.x, v = -1;
    if (t < n) v = in[t];
    out[t] = v;
}
