// Harder shapes: nested, with a shared target, round a division, and round a barrier, where the branch must stay.
// launch: shapes<<<1, 32>>>(random(32), ones(32))
__global__ void shapes(const int *in, int *out) {
    int t = threadIdx.x, v = in[t];
    if (v > 20) {
        if (v < 70) out[t] = 2;
    }
    if (t > 4 && v % 2 == 0) v += 100;
    if (t > 0) v /= t;
    if (t < 16) __syncwarp(0xffff);
    out[t] += v;
}
