// launch: tally<<<1, 8>>>(6, [3, 20, 7, 40, 11, 5], zeros(1))
__global__ void tally(int n, float *a, int *count) {
    int i = threadIdx.x;
    if (i < n && a[i] > 10) {
        a[i] = 10;
        atomicAdd(count, 1);
    }
}
