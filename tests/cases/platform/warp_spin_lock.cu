// Independent thread scheduling: the lanes of one warp contend for a spin lock, and pass a token from last to first.
// FALLBACK
#include <cstdio>

struct Account { int lock, entries, balance, turn; unsigned history; };

__device__ void acquire(int *lock) {
    while (atomicCAS(lock, 0, 1) != 0) {
    }
    __threadfence();
}

__device__ void release(int *lock) {
    __threadfence();
    atomicExch(lock, 0);
}

__global__ void deposit(Account *a) {
    volatile Account *guarded = a;
    for (int round = 0; round < 2; round++) {
        acquire(&a->lock);
        guarded->entries = guarded->entries + 1;
        guarded->balance = guarded->balance + threadIdx.x;
        release(&a->lock);
    }
}

__global__ void relay(Account *a) {
    volatile Account *guarded = a;
    const int myTurn = 31 - threadIdx.x;
    while (atomicAdd(&a->turn, 0) != myTurn) __nanosleep(20);
    __threadfence();
    guarded->history = guarded->history * 33 + threadIdx.x;
    __threadfence();
    atomicAdd(&a->turn, 1);
}

int main() {
    Account h, *d;
    cudaMalloc(&d, sizeof h);
    cudaMemset(d, 0, sizeof h);
    deposit<<<1, 32>>>(d);
    deposit<<<2, 40>>>(d);
    relay<<<1, 32>>>(d);
    cudaMemcpy(&h, d, sizeof h, cudaMemcpyDeviceToHost);
    cudaFree(d);
    unsigned history = 0;
    for (int t = 31; t >= 0; t--) history = history * 33 + t;
    bool ok = h.lock == 0 && h.entries == 2 * (32 + 80) && h.balance == 31 * 32 + 2 * 39 * 40 && h.turn == 32 &&
              h.history == history;
    puts(ok ? "PASS" : "FAIL");
    return !ok;
}
