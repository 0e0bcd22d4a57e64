// Mistakes with inheritance, lambdas, packs and function pointers.
struct Shape { __device__ virtual int area() const = 0; };
struct Square : Shape { __device__ int area() { return 1; } };
struct Unique { __device__ Unique() {} __device__ Unique(const Unique &) = delete; };
template <class... Ts> __device__ int first(Ts... values) { return values; } // error[template-arguments]: must be expanded
int on_host(int);
__device__ int twice(int n) { return 2 * n; }

__global__ void k(Shape *shape, int n) {
    new Square; // error[bad-type]: nothing overrides `Shape::area() const`
    Square *square = shape; // error[type-mismatch]: cannot convert
    shape->area; // error[not-a-value]: is a method
    twice; // error[not-a-value]: does not call it
    Unique one, two = one; // error[no-overload]: deleted
    [] { return n; }; // error[unknown-name]: does not capture `n`
    [n] { n = 1; }; // error[not-assignable]: cannot be changed
    first(1);
    found_by_its_argument(n.x); // error[no-member]: not a struct
    int (*f)(int) = on_host; // error[host-function]: `on_host`
    f(1, 2); // error[argument-count]: takes 1
    auto [x, y] = threadIdx; // error[bad-declaration]: has 3 parts
    twice<<<1, 1>>>(1); // error[kernel-call]: is not `__global__`
}
