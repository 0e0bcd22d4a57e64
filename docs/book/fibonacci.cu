// launch: fibonacci<<<1, 8>>>(zeros(8))
__global__ void fibonacci(int *out) {
    int a = 0, b = 1, sign = 1, other = -1;
    for (int k = 0; k < threadIdx.x; k++) {
        int next = a + b;
        a = b, b = next;
        int old = sign;
        sign = other, other = old;
    }
    out[threadIdx.x] = sign * a;
}
