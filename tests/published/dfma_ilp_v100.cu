// The cycles per double-precision FMA on one SM, against the warps and the independent chains per thread.
// This runs 1000 iterations of 1024 FMAs; the published run has 10000, and its figures are per instruction.
#include "published.h"

const int FMAS = 1024;

// Adds LINKS links to each chain. Recursion gives straight-line code whatever a compiler's unrolling limit.
template <int LINKS, int CHAINS>
__device__ __forceinline__ void extend(double (&x)[CHAINS]) {
    if constexpr (LINKS == 1) {
#pragma unroll
        for (int c = 0; c < CHAINS; c++) x[c] = x[c] * 0.9 + 0.5;
    } else {
        extend<LINKS / 2>(x);
        extend<LINKS / 2>(x);
    }
}

template <int CHAINS>
__global__ void fma_chains(double *out, double seed, int iterations) {
#pragma unroll 1
    for (int i = 0; i < iterations; i++) {
        double x[CHAINS];
#pragma unroll
        for (int c = 0; c < CHAINS; c++) x[c] = seed + threadIdx.x + i + c;
        extend<FMAS / CHAINS>(x);
#pragma unroll
        for (int c = 0; c < CHAINS; c++) {
            if (x[c] > 1e4) *out = x[c];  // never true, but keeps the chain alive
        }
    }
}

int main() {
    const int warp_counts[] = {1, 2, 4, 8, 32}, iterations = 1000;
    double *out = device_array<double>(1);
    for (int warps : warp_counts) {
        fma_chains<1><<<1, 32 * warps>>>(out, 0.25, iterations);
        fma_chains<2><<<1, 32 * warps>>>(out, 0.25, iterations);
        fma_chains<4><<<1, 32 * warps>>>(out, 0.25, iterations);
    }
    return finish();
}
