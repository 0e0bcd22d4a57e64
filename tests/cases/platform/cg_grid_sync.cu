// A cooperative launch: grid.sync() separates the steps of a stencil whose blocks read each other's results.
// FALLBACK
#include <cooperative_groups.h>
#include <cstdio>
#include <vector>

namespace cg = cooperative_groups;

__global__ void iterate(unsigned *a, unsigned *b, int n, int steps) {
    cg::grid_group grid = cg::this_grid();
    for (int s = 0; s < steps; s++) {
        for (int i = grid.thread_rank(); i < n; i += grid.size())
            b[i] = a[(i + 97) % n] * 3 + (a[n - 1 - i] ^ s);
        grid.sync();
        unsigned *t = a;
        a = b;
        b = t;
    }
}

int main() {
    int n = 500, steps = 6, supported = 0, perSm = 0, sms = 0;
    const int threads = 64;
    cudaDeviceGetAttribute(&supported, cudaDevAttrCooperativeLaunch, 0);
    cudaDeviceGetAttribute(&sms, cudaDevAttrMultiProcessorCount, 0);
    cudaOccupancyMaxActiveBlocksPerMultiprocessor(&perSm, iterate, threads, 0);
    const int blocks = perSm * sms < 4 ? perSm * sms : 4;

    std::vector<unsigned> cur(n), next(n), got(n);
    for (int i = 0; i < n; i++) cur[i] = i * i + 1;
    unsigned *a, *b;
    cudaMalloc(&a, n * sizeof(unsigned));
    cudaMalloc(&b, n * sizeof(unsigned));
    cudaMemcpy(a, cur.data(), n * sizeof(unsigned), cudaMemcpyHostToDevice);
    void *args[] = {&a, &b, &n, &steps};
    cudaError_t status = cudaLaunchCooperativeKernel((void *)iterate, dim3(blocks), dim3(threads), args);
    cudaMemcpy(got.data(), a, n * sizeof(unsigned), cudaMemcpyDeviceToHost);  // an even number of steps ends in a
    cudaFree(a);
    cudaFree(b);

    for (int s = 0; s < steps; s++) {
        for (int i = 0; i < n; i++) next[i] = cur[(i + 97) % n] * 3 + (cur[n - 1 - i] ^ s);
        cur.swap(next);
    }
    bool ok = supported && status == cudaSuccess && got == cur;
    puts(ok ? "PASS" : "FAIL");
    return !ok;
}
