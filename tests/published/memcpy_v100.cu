// Copies of six sizes from pinned host memory to the device. Prints the nanoseconds that the host waits for
// each, one to a line.
#include <chrono>

#include "published.h"

int main() {
    const size_t kibibytes[] = {1, 16, 256, 1024, 16384, 1048576}, largest = size_t(1) << 30;
    char *device = device_array<char>(largest), *host;
    if (cudaMallocHost(&host, largest) != cudaSuccess) return finish();

    for (size_t size : kibibytes) {
        auto start = std::chrono::steady_clock::now();
        cudaMemcpyAsync(device, host, size * 1024, cudaMemcpyHostToDevice);
        cudaDeviceSynchronize();
        std::chrono::nanoseconds elapsed = std::chrono::steady_clock::now() - start;
        printf("%lld\n", (long long)elapsed.count());
    }
    return finish();
}
