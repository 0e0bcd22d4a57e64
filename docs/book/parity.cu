// launch: parity<<<1, 64>>>(iota(64))
__global__ void parity(float *a) {
    int i = threadIdx.x;
    if (i % 2 == 0) a[i] = a[i] * a[i] + 1;
    else a[i] = -a[i] / 2;
}
