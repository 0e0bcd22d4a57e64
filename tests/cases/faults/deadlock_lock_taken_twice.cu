// A transfer locks both accounts. One transfer has the same account at both ends, and
// its thread waits for a lock that it holds itself.
#include <cstdio>

__global__ void transfer(int *locks, int *balance, const int *target) {
    int from = threadIdx.x, to = target[from];
    int low = min(from, to), high = max(from, to);
    while (atomicCAS(&locks[low], 0, 1) != 0) {}
    while (atomicCAS(&locks[high], 0, 1) != 0) {} // FAULT: deadlock
    atomicSub(&balance[from], 10);
    atomicAdd(&balance[to], 10);
    __threadfence();
    atomicExch(&locks[high], 0);
    atomicExch(&locks[low], 0);
}

int main() {
    const int n = 4;
    int h[n] = {4, 5, 2, 7};
    int *locks, *balance, *target;
    cudaMalloc(&locks, 2 * sizeof h);
    cudaMalloc(&balance, 2 * sizeof h);
    cudaMalloc(&target, sizeof h);
    cudaMemset(locks, 0, 2 * sizeof h);
    cudaMemset(balance, 0, 2 * sizeof h);
    cudaMemcpy(target, h, sizeof h, cudaMemcpyHostToDevice);
    transfer<<<1, n>>>(locks, balance, target);
    cudaMemcpy(h, balance, sizeof h, cudaMemcpyDeviceToHost);
    printf("%d\n", h[0]);
    cudaFree(locks);
    cudaFree(balance);
    cudaFree(target);
    return 0;
}

// REPAIR: while (atomicCAS(&locks[high] => while (high != low && atomicCAS(&locks[high]
// REPAIR: atomicExch(&locks[high] => if (high != low) atomicExch(&locks[high]
