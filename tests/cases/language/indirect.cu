// Lanes of one warp call different functions through pointers, and launch kernels of their own.
// FALLBACK
#include <stdio.h>

struct Op { __device__ virtual int apply(int x) const = 0; };
struct Negate : Op { __device__ int apply(int x) const override { return -x; } };
struct Add : Op { int by = 5; __device__ int apply(int x) const override { return x + by; } };
__device__ int square(int x) { return x * x; }
__device__ int halve(int x) { return x / 2; }
__device__ int (*table[2])(int) = {square, halve};
__device__ Add add;

struct Wide { char tag; double value; };
template <class T> __global__ void store(T *to, char tag, Wide wide, int depth) {
    if (depth > 0) store<<<1, 1>>>(to, tag, wide, depth - 1);
    else *to = tag + wide.tag + wide.value;
}

__managed__ int results[8];
__global__ void run(int (*chosen)(int)) {
    int i = threadIdx.x;
    Negate negate;
    const Op *op = i % 4 < 2 ? static_cast<Op *>(&negate) : &add;
    store<<<1, 1>>>(&results[i], 1, Wide{2, 1.0 * op->apply(table[i % 2](i)) + chosen(4)}, i % 3);
}

int main() {
    int (*chosen)(int);
    cudaMemcpyFromSymbol(&chosen, table, sizeof chosen);
    run<<<1, 8>>>(chosen);
    cudaDeviceSynchronize();
    for (int i = 0; i < 8; i++) {
        int x = i % 2 ? i / 2 : i * i;
        if (results[i] != 19 + (i % 4 < 2 ? -x : x + 5)) return printf("result %d is %d\n", i, results[i]);
    }
    puts("PASS");
}
