// One part can leave the inner loop, and another can leave both.
// launch: nested<<<1, 32>>>(zeros(32), 5, 12, 2)
__global__ void nested(int *out, int k, int rows, int columns) {
    int t = threadIdx.x, sum = 0;
    for (int y = 0; y < rows; y++) {
        for (int x = 0; x < columns; x++) sum += x ^ (y * k + ((t * k + 1) * (t - k) * (t + 9) >> 2));
    }
    out[t] = sum;
}
