// What is not supported is refused by name.
struct Base { int n; };
struct Derived : Base {}; // error[unsupported]: inheritance
struct Shape { __device__ virtual int area(); }; // error[unsupported]: virtual functions
struct Guard { __device__ ~Guard() { __syncthreads(); } }; // error[unsupported]: destructors
struct __attribute__((packed)) Bits { int low : 4; }; // error[unsupported]: packed or aligned bit-fields
template <class... T> __device__ int all(T... values); // error[unsupported]: parameter packs
__global__ void child() {}

__global__ void k(Derived *d, Bits *bits, Base base) {
    d->n = bits->low + all(1);
    auto f = [&](int n) { return n; }; // error[unsupported]: lambdas
    auto [n] = base; // error[unsupported]: structured bindings
    int (*pointer)(int); // error[unsupported]: function pointers
    int *p = new int; // error[unsupported]: `new`
    switch (base.n) { case 1 ... 3: break; } // error[unsupported]: ranges in `case`
    base.n = base.n ?: 1; // error[unsupported]: middle operand
    __vadd4(1, 2); // error[unsupported]: packed-byte
    throw 1; // error[unsupported]: exceptions
    asm volatile("exit;"); // error[unsupported]: inline PTX
    child<<<1, 1>>>(); // error[unsupported]: dynamic parallelism
    long double wide; // error[unsupported]: `long double`
    cooperative_groups::this_grid(); // error[unsupported]: cooperative groups
}
