// Comes before every .cu file on the host: what nvcc includes silently, and what rewritten code calls.
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include <utility>

#include "cuda_runtime.h"
#include "math_functions.h"

extern "C" {
void __minicuda_configure(dim3 grid, dim3 block, size_t shared = 0, cudaStream_t stream = 0);
void __minicuda_set_launch_site(const void *return_address);
void __minicuda_launch(const void *stub, void **args);
void *__minicuda_managed_address(const void *shadow);
void *__minicuda_alias(const void *shadow, void *address);
void __minicuda_register(const void *binary, const void *table);
// The C++ ABI gives each executable and library one of these.
extern void *__dso_handle __attribute__((visibility("hidden")));
}

// The build adds this table to the file's assembly text. It holds the device code, and lists stubs and shadows.
// It is hidden so as not to be reached through the GOT, where AArch64's linker would lose its offset in the section.
extern const char __minicuda_table[] asm("__minicuda_table") __attribute__((visibility("hidden")));

// Runs before ordinary static constructors, which may launch kernels.
__attribute__((constructor(101))) static void __minicuda_register_file() {
    __minicuda_register(&__dso_handle, __minicuda_table);
}

// A __host__ __device__ function may mention these. Nothing defines them, so host code cannot run it.
namespace __minicuda_device {
extern const uint3 threadIdx, blockIdx;
extern const dim3 blockDim, gridDim;
extern const int warpSize;
}

// Tells the runtime which line is launching, which it would otherwise take microseconds to find on the stack.
__attribute__((noinline, unused)) static void __minicuda_launching_here() {
    __minicuda_set_launch_site(__builtin_return_address(0));
}

// What a kernel gets for a parameter of type T: the value, or for a reference the address.
template <class T> struct __minicuda_param {
    template <class U> static U &passed(U &value) { return value; }
};
template <class T> struct __minicuda_param<T &> {
    template <class U> static U *passed(U &object) { return __builtin_addressof(object); }
};

// The body of a kernel's stub.
template <class... Params> void __minicuda_hand_over(const void *stub, Params &&...params) {
    void *args[] = {(void *)__builtin_addressof(params)..., nullptr};
    __minicuda_launch(stub, args);
}

// The __managed__ variable that has this shadow.
template <class T> T &__minicuda_managed(T &shadow) {
    const void *name = (const void *)__builtin_addressof(shadow);
    return *(T *)__minicuda_alias(name, __minicuda_managed_address(name));
}

// Its result type is that of a variable which a __device__ lambda captures. An array has none.
template <class T> T __minicuda_copy(const T &value);
