// Operands, conversions and calls that do not fit.
__constant__ float weights[4];
__device__ int twice(int *p) { return; } // error[bad-return]: must return a value
__device__ int either(long);
__device__ int either(float);
template <class T> __device__ T larger(T a, T b) { return a.value; } // error[no-member]: `int` is not a struct
__global__ void other(int n) {}

__global__ void k(const float *in, float *out, int n, float4 v) {
    in[0] = 1; // error[not-assignable]: pointer or reference to `const`
    weights[n]++; // error[not-assignable]: `cudaMemcpyToSymbol`
    threadIdx.x = 0; // error[not-assignable]: read-only
    if (n % 2 = 0) {} // error[not-assignable]: `==`
    out = in; // error[type-mismatch]: the data is `const`
    n = out; // error[type-mismatch]: `[index]`
    out[0] = in[0] % 2; // error[bad-operands]: `fmodf`
    out[in[0]] = 0; // error[bad-operands]: must be an integer
    out[0][1] = 0; // error[bad-operands]: cannot be indexed
    v = v + v; // error[bad-operands]: `float4` and `float4`
    twice(n); // error[type-mismatch]: take the address with `&`
    twice(); // error[argument-count]: takes 1 argument,
    either(n); // error[ambiguous-call]: equally well
    atomicAdd(out[0], 1.f); // error[no-overload]: take the address with `&`
    larger(n, 1.f); // error[template-arguments]: makes `T` `int`
    larger(n, n);
    other(n); // error[kernel-call]: is a kernel
    n(2); // error[not-callable]: not a function
    static_cast<int *>(out); // error[bad-cast]: `reinterpret_cast`
    int &r = 1; // error[type-mismatch]: a reference that is not `const`
    break; // error[misplaced]: `return`
    switch (n) { case 1: case 1:; } // error[redefinition]: already has
    return 1; // error[bad-return]: a kernel cannot return
}
