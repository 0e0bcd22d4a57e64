// Every way of declaring a kernel must give a stub that reaches that kernel.
#include "expect.h"
#include "kernel_in_header.cuh"

struct Pair { char tag; double value; };
typedef unsigned Count;
namespace geo { struct Point { int x, y; }; }

__global__ void declared_first(int *, int = 7);
__global__ void overloaded(int *out, int) { *out = 1; }
__global__ void overloaded(int *out, float) { *out = 2; }
namespace geo { __global__ void store(int *out) { *out = 3; } __global__ void later(int *, Point); }
namespace other { namespace inner { __global__ void store(int *out) { *out = 4; } } }
namespace { __global__ void hidden(int *out) { *out = 5; } }
extern "C" __global__ void c_linkage(int *out) { *out = 6; }
extern "C" { void __global__ __launch_bounds__(64) keyword_last(int *const __restrict__ out) { *out = 8; } }
__global__ void unnamed(const Count, unsigned long long, geo::Point, struct Pair, float (*)[3], int[], int *out) {
    *out = 10;
}
__global__ void same(int *same) { *same = 11; }
__global__ void arrays(int rows[][2], int (*more)[2]) { rows[0][0] = 12 + (more - rows); }
__global__ void mixed(bool flag, Pair pair, short small, float4 wide, int *out) {
    *out = flag + pair.tag + (int)pair.value + small + (int)wide.w;
}
__global__ void geo::later(int *out, Point p) { *out = p.x * p.y; }
__global__ void by_reference(geo::Point &p, const char &step) { p.x = 16 + step; }
template <class... Ts> __global__ void by_references(int &out, Ts &...parts) { out = (parts + ...); }
__managed__ int counter = 40, spare[2];
__global__ void no_parameters(void) { counter += 2; }
#define DEFINE_SETTER(name, value) __global__ void name(int *out) { *out = value; }
DEFINE_SETTER(set_20, 20) DEFINE_SETTER(set_21, 21)

#define AFTER(value, ...) (__VA_ARGS__, cudaDeviceSynchronize(), EXPECT(*out == value))

int main() {
    int *out;
    cudaMallocManaged(&out, 4 * sizeof(int));
    AFTER(1, overloaded<<<1, 1>>>(out, 0));
    AFTER(2, overloaded<<<1, 1>>>(out, 0.f));
    AFTER(3, geo::store<<<1, 1>>>(out));
    AFTER(4, ::other::inner::store<<<1, 1>>>(out));
    AFTER(5, hidden<<<1, 1>>>(out));
    AFTER(6, c_linkage<<<1, 1>>>(out));
    AFTER(7, declared_first<<<1, 1>>>(out));
    AFTER(8, keyword_last<<<1, 1>>>(out));
    AFTER(9, launch_from_header(out));
    AFTER(10, unnamed<<<1, 1>>>(1, 2, {3, 4}, Pair(), NULL, nullptr, out));
    AFTER(11, same<<<1, 1>>>(out));
    AFTER(13, arrays<<<1, 1>>>((int (*)[2])out, (int (*)[2])out + 1));
    AFTER(14, geo::later<<<1, 1>>>(out, {2, 7}));
    AFTER(15, mixed<<<1, 1>>>(true, Pair{2, 3.0}, 4, make_float4(0, 0, 0, 5), out));
    out[2] = 1;
    AFTER(17, by_reference<<<1, 1>>>(*(geo::Point *)out, *(char *)(out + 2)));
    AFTER(18, by_references<<<1, 1>>>(out[0], out[0], out[2]));
    AFTER(20, set_20<<<1, 1>>>(out));
    AFTER(21, set_21<<<1, 1>>>(out));
    no_parameters<<<1, 1>>>();
    cudaDeviceSynchronize();
    EXPECT(counter == 42 && spare[1] == 0 && sizeof spare == 8);
    return verdict();
}

__global__ void declared_first(int *out, int value) { *out = value; }
