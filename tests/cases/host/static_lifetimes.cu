// The runtime works before `main` and after it, and `exit` runs static destructors.
#include "expect.h"

__device__ int base = 40;
__global__ void add_base(int *value);

struct Buffer {
    int *value;
    Buffer() {
        cudaMallocManaged(&value, sizeof(int));
        *value = 2;
        add_base<<<1, 1>>>(value);
    }
    ~Buffer() {
        add_base<<<1, 1>>>(value);
        EXPECT(cudaDeviceSynchronize() == cudaSuccess && *value == 82);
        EXPECT(cudaFree(value) == cudaSuccess);
        verdict();  // PASS
    }
} buffer;

__global__ void add_base(int *value) { *value += base; }

// The program's own names win over the C library's.
extern "C" int getpagesize() noexcept { return 7; }
// A missing `return` is harmless under nvcc.
int forgets_to_return(int *out) {
    if (!out) return;
    *out = 5;
}

int main() {
    int five;
    forgets_to_return(&five);
    cudaDeviceSynchronize();
    EXPECT(*buffer.value == 42 && five == 5 && getpagesize() == 7);
    exit(failures);
}
