// Most of the loop's work does not depend on `r`.
// launch: ramp<<<1, 32>>>(zeros(32), 3, 7, 20)
__global__ void ramp(int *out, int a, int b, int rounds) {
    int t = threadIdx.x, sum = 0;
    for (int r = 0; r < rounds; r++) sum += r * ((a * t + b) * (a - b) + (t ^ b));
    out[t] = sum;
}
