// The address is the same in every round, but what is there is not.
// launch: grow<<<1, 32>>>(iota(32), 5)
__global__ void grow(int *x, int rounds) {
    for (int r = 0; r < rounds; r++) x[threadIdx.x] = x[threadIdx.x] * 2 + 1;
}
