// Comes before every .cu file on the host: what nvcc includes silently, and what rewritten code calls.
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "cuda_runtime.h"
#include "math_functions.h"

extern "C" {
void __minicuda_configure(dim3 grid, dim3 block, size_t shared = 0, cudaStream_t stream = 0);
void __minicuda_launch(const void *stub, void **args);
bool __minicuda_register_kernel(unsigned kernel, const void *stub);
bool __minicuda_register_variable(unsigned variable, const void *shadow);
void *__minicuda_managed_address(const void *shadow);
}

// A __host__ __device__ function may mention these. Nothing defines them, so host code cannot run it.
namespace __minicuda_device {
extern const uint3 threadIdx, blockIdx;
extern const dim3 blockDim, gridDim;
extern const int warpSize;
}

// The body of kernel number `kernel`'s stub. Naming its type picks the stub among its overloads.
template <unsigned kernel, class Stub> struct __minicuda_kernel {
    template <Stub *stub> static inline const bool registered = __minicuda_register_kernel(kernel, (const void *)stub);

    template <Stub *stub, class... Params> static void launch(Params &...params) {
        (void)&registered<stub>;
        void *args[] = {(void *)__builtin_addressof(params)..., nullptr};
        __minicuda_launch((const void *)stub, args);
    }
};
