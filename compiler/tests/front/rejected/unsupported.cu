// What is not supported is refused by name.
struct Base { int n; __device__ virtual int area(); };
struct Derived : virtual Base {}; // error[unsupported]: virtual base classes
struct __attribute__((packed)) Bits { int low : 4; }; // error[unsupported]: packed or aligned bit-fields
__device__ int all(int count, ...) { return 0; } // error[unsupported]: functions that take `...`
template <class T> __device__ void lacking() { __builtin_unsupported("teleporting"); } // error[unsupported]: teleporting

__global__ void k(Derived *d, Bits *bits, Base *base) {
    d->n = bits->low;
    lacking<int>();
    auto area = &Base::area; // error[unsupported]: pointers to virtual functions
    switch (base->n) { case 1 ... 3: break; } // error[unsupported]: ranges in `case`
    base->n = base->n ?: 1; // error[unsupported]: middle operand
    dynamic_cast<Derived *>(base); // error[unsupported]: `dynamic_cast`
    throw 1; // error[unsupported]: exceptions
    cudaGraphSetConditional(0, 1); // error[unsupported]: conditional graph nodes
    long double wide; // error[unsupported]: `long double`
}
