// launch: collatz<<<1, 4>>>([1, 6, 7, 8], zeros(4))
__global__ void collatz(const int *in, int *out) {
    int n = in[threadIdx.x], steps = 0;
    while (n != 1) {
        if (n & 1) n = 3 * n + 1;
        else n = n >> 1;
        steps++;
    }
    out[threadIdx.x] = steps;
}
