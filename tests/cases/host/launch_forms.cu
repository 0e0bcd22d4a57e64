// A launch is an expression, and a kernel is a value.
#include <vector>

#include "expect.h"

__global__ void add(int *total, int amount) { atomicAdd(total, amount); }

typedef void (*Kernel)(int *, int);
struct Job { Kernel kernel; };
template <int N> struct Size { static const int value = N; };
template <class T> constexpr int bytes = sizeof(T);

static void run(Kernel kernel, int *total) { kernel<<<1, 1>>>(total, 1); }
static Kernel pick() { return add; }
static int launches_too(int *total) { return add<<<1, 5>>>(total, 1), 1; }

int main() {
    int *total;
    cudaMallocManaged(&total, sizeof(int));
    auto take = [&] { cudaDeviceSynchronize(); int value = *total; *total = 0; return value; };
    take();

    add << <2, 3 >> > (total, 1);
    add
        <<<1,
           64 >> 4, 0, 0>>>
        (total,
         1);
    EXPECT(take() == 10);

    for (int i = 0; i < 2; i++)
        if (i) add<<<1, 1>>>(total, 1);
        else add<<<1, 1>>>(total, 10);
    EXPECT(take() == 11);

    add<<<Size<2>::value, bytes<short>>>>(total, 1);
    add<<<dim3{1, 2}, (3 > 2 ? 1 : 2)>>>(total, 1.9);
    EXPECT(take() == 6);

    Kernel pointer = add;
    Job job = {add}, *indirect = &job;
    std::vector<Job> jobs = {job};
    if (pointer) (*pointer)<<<1, 1>>>(total, 1);
    indirect->kernel<<<1, 1>>>(total, 1);
    jobs[0].kernel<<<1, 1>>>(total, 1);
    pick()<<<1, 1>>>(total, 1);
    run(add, total);
    EXPECT(take() == 5);

    add<<<1, 2>>>(total, launches_too(total));
    EXPECT(take() == 7);

    int amount = 3;
    void *args[] = {&total, &amount};
    EXPECT(cudaLaunchKernel(add, 2, 2, args) == cudaSuccess && take() == 12);
    EXPECT(cudaFuncSetCacheConfig(add, cudaFuncCachePreferL1) == cudaSuccess);
    EXPECT(cudaFuncSetCacheConfig(pick, cudaFuncCachePreferL1) == cudaErrorInvalidDeviceFunction);
    EXPECT(strcmp("k<<<1, 1>>>()", "k<<" "<1, 1>>" ">()") == 0);
    return verdict();
}
