// Variables, types and kernels that cannot be.
__global__ int result() { return 0; } // error[kernel-signature]: must return `void`
__global__ untyped(int *p) {} // error[bad-type]: a kernel's is `void`
__device__ int runtime() { return 1; }
__device__ int start = runtime(); // error[not-constant]: `runtime` is not `constexpr`
struct Loop { Loop inner; }; // error[incomplete-type]: cannot contain itself
struct Hidden;
struct Point { int x, y; };

__global__ void k(int n) {
    __shared__ int tile[n]; // error[not-constant]: `extern __shared__
    __shared__ int zero = 0; // error[shared-initializer]: `__syncthreads();`
    __shared__ int open[]; // error[incomplete-type]: needs a size
    extern __shared__ int sized[4]; // error[bad-declaration]: no size
    __constant__ int local; // error[bad-declaration]: inside a function
    int negative[-1]; // error[bad-type]: -1 elements
    int infinite[1 / 0]; // error[not-constant]: divides by zero
    float huge[1 << 20]; // error[too-large]: local memory
    int pair[2] = {1, 2, 3}; // error[bad-initializer]: too many
    char word[3] = "abc"; // error[bad-initializer]: final zero
    Point p = {.y = 1, .x = 2}; // error[bad-initializer]: out of order
    const int unset; // error[bad-initializer]: needs an initial value
    auto nothing; // error[bad-type]: `auto`
    Hidden hidden; // error[incomplete-type]: not defined
    Loop loop;
    static_assert(sizeof(int) == 8, "wide"); // error[static-assert]: wide
}
