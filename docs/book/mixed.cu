// launch: mixed<<<1, 4>>>(3, 1000000000, zeros(4), zeros(4), zeros(4))
__global__ void mixed(int n, int big, float *share, int *left, long *product) {
    int i = threadIdx.x;
    share[i] = i / n;
    left[i] = threadIdx.x - 1 < 0 ? 0 : i - 1;
    product[i] = big * i;
}
