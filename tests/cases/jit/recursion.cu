// Recursion of every shape runs on the JIT, and agrees with the same functions on the host.
#include <stdio.h>

#define BOTH __host__ __device__

BOTH int fib(int n) { return n < 2 ? n : fib(n - 1) + fib(n - 2); }
BOTH double deep(int n, double x) { return n == 0 ? x : deep(n - 1, x + 1) + n % 3; }

BOTH bool is_odd(unsigned n);
BOTH bool is_even(unsigned n) { return n == 0 || is_odd(n - 1); }
BOTH bool is_odd(unsigned n) { return n != 0 && is_even(n - 1); }

// Calls inside a loop, and an array in each frame that the callee reads.
BOTH int queens(const char *above, int row, int n) {
    if (row == n) return 1;
    char columns[6];
    int count = 0;
    for (int r = 0; r < row; r++) columns[r] = above[r];
    for (int c = 0; c < n; c++) {
        bool safe = true;
        for (int r = 0; r < row; r++) safe &= columns[r] != c && columns[r] - c != row - r && c - columns[r] != row - r;
        columns[row] = c;
        if (safe) count += queens(columns, row + 1, n);
    }
    return count;
}

struct Span { long low, high; };
BOTH Span widen(Span span, int times) {
    if (times == 0) return span;
    Span inner = widen({span.low - fib(times), span.high}, times - 1);
    return {inner.low, inner.high + span.low};
}

BOTH long everything(int t) {
    Span span = widen({t, 2 * t}, t % 7);
    return fib(t % 13) + (long)deep(t * 20, 0.5) * 3 + is_even(t) + queens(nullptr, 0, t % 7) * 1000 + span.low * span.high;
}

__global__ void kernel(long *out) {
    __shared__ int order[70];
    order[threadIdx.x] = fib(5) + 64 - threadIdx.x;
    __syncthreads();
    out[order[threadIdx.x]] = everything(order[threadIdx.x]);
}

int main() {
    long *out, bad = 0;
    cudaMallocManaged(&out, 70 * sizeof(long));
    kernel<<<1, 70>>>(out);
    cudaDeviceSynchronize();
    for (int t = 0; t < 70; t++) bad += out[t] != everything(t);
    puts(bad ? "FAIL" : "PASS");
    return bad != 0;
}
