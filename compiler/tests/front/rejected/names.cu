// Typos, order of declaration, and host code.
#include <vector>
float gain = 2;
const int seed = rand();
std::vector<int> list;
float cube(float x) { return x * x * x; }
struct Point { float x, y; Point() {} float norm() { return x; } };

__device__ void unused(Point *p, int total) {
    flaot f = 1; // error[unknown-name]: did you mean `float`?
    p->x = threadidx.x; // error[unknown-name]: did you mean `threadIdx`?
    p->y = totl + f; // error[unknown-name]: did you mean `total`?
    p->y = totl;
    p->z = 0; // error[no-member]: its fields are `x`, `y`
    p.x = 0; // error[no-member]: use `->`
    struct { int x; } unnamed;
    unnamed.::x = 0; // error[no-member]: has no member `x`
    for (int i = 0; i < 2; i++) {}
    total = i; // error[unknown-name]: `i` is not declared
    below(); // error[unknown-name]: used before it is declared
    total = gain; // error[host-variable]: `gain`
    total = seed; // error[host-variable]: `seed`
    total = list[0]; // error[host-variable]: `list`
    cube(1); // error[host-function]: `__device__`
    p->norm(); // error[host-function]: `norm`
    Point q; // error[host-function]: `Point`
    std::vector<int> v; // error[host-only]: `std::vector`
    std::cout << 1; // error[host-only]: `printf`
    cudaMallocHost(&p, 4); // error[host-only]: `cudaMallocHost`
    int total; // error[redefinition]: `total`
    goto ned; // error[unknown-name]: did you mean `end`?
end:;
}
__device__ void below() {}
__device__ void below() {} // error[redefinition]: `below`
