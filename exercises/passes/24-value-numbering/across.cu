// The loop repeats what was computed before it.
// launch: across<<<1, 32>>>(zeros(32), 5, 16)
__global__ void across(int *out, int k, int rounds) {
    int t = threadIdx.x;
    int sum = (t * k + 3) * (t - k) / 7;
    for (int r = 0; r < rounds; r++) sum += r ^ ((t * k + 3) * (t - k) / 7);
    out[t] = sum;
}
