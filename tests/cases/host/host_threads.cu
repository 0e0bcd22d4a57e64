// Several host threads may use the runtime at once, and each has its own last error.
#include <atomic>
#include <thread>
#include <vector>

#include "expect.h"

__global__ void add(int *total, int amount) { atomicAdd(total, amount); }

int main() {
    std::atomic<int> correct(0);
    std::vector<std::thread> threads;
    for (int id = 1; id <= 4; id++) {
        threads.emplace_back([id, &correct] {
            int *total, result = 0;
            if (id == 1) cudaSetDevice(9);
            cudaMalloc(&total, sizeof(int));
            cudaMemset(total, 0, sizeof(int));
            for (int i = 0; i < 50; i++) add<<<id, 32>>>(total, id);
            cudaMemcpy(&result, total, sizeof(int), cudaMemcpyDeviceToHost);
            cudaFree(total);
            correct += result == 50 * 32 * id * id && cudaGetLastError() == (id == 1 ? cudaErrorInvalidDevice : cudaSuccess);
        });
    }
    for (std::thread &thread : threads) thread.join();
    EXPECT(correct == 4 && cudaGetLastError() == cudaSuccess);
    return verdict();
}
