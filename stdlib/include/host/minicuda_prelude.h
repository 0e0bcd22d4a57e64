// Comes before every .cu file on the host: what nvcc includes silently, and what rewritten code calls.
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "cuda_runtime.h"
#include "math_functions.h"

extern "C" {
void __minicuda_configure(dim3 grid, dim3 block, size_t shared = 0, cudaStream_t stream = 0);
void __minicuda_launch(unsigned kernel, void **args);
bool __minicuda_register_kernel(unsigned kernel, const void *stub);
bool __minicuda_register_variable(unsigned variable, const void *shadow);
void *__minicuda_managed_address(unsigned variable);
}

// The body of kernel number `kernel`'s stub. Naming `Params` picks the stub among its overloads.
template <unsigned kernel, class... Params> struct __minicuda_kernel {
    template <void (*stub)(Params...)>
    static inline const bool registered = __minicuda_register_kernel(kernel, (const void *)stub);

    template <void (*stub)(Params...)> static void launch(Params &...params) {
        (void)&registered<stub>;
        void *args[] = {(void *)__builtin_addressof(params)..., nullptr};
        __minicuda_launch(kernel, args);
    }
};
