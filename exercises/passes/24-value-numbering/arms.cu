// `t * k` is in both arms and after them, but none of the three is sure to run before another.
// launch: arms<<<1, 32>>>(zeros(32), 9)
__global__ void arms(int *out, int k) {
    int t = threadIdx.x, v;
    if (t % 3 == 0) v = t * k + 1;
    else v = t * k - 1;
    out[t] = v ^ (t * k);
}
