__device__ int f(int a, int b, int c, int d) {
    return a - b - c * (d + 1) << 2 & a == b;
}
