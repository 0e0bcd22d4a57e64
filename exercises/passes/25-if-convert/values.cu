// One branch with two arms, and one with a single arm.
// launch: collatz<<<1, 32>>>(random(32), 12)
__global__ void collatz(int *x, int rounds) {
    int v = x[threadIdx.x], peak = 0;
    for (int r = 0; r < rounds; r++) {
        if (v & 1) v = 3 * v + 1;
        else v = v >> 1;
        if (v > peak) peak = v;
    }
    x[threadIdx.x] = peak;
}
