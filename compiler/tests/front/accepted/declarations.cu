// The many shapes of a declaration, among host code that device code never needs.
#include <vector>
static std::vector<std::pair<int, float>> cache{{1, 2.f}}, other;
auto host_lambda = [](auto &&...args) { return sizeof...(args); };
struct Timer : public Base<int> { virtual ~Timer() {} Timer() : a{1}, b(2) {} };
void (*handler)(int) = nullptr;
int host_table[12];
float min(float a, float b, float c) { return a; }

typedef struct Node Node;
struct Node { int value; Node *next; struct Later *later; };
typedef float Row[4], *Pointer;
using real = double;
extern "C" { __device__ int forward(int, int scale = 2); }
namespace outer::inner { __device__ int depth() { return 2; } }
namespace { constexpr int hidden = 1; }
namespace alias = outer::inner;
extern __shared__ float dynamic[];
extern __device__ int counter;
__device__ int counter = 3, *counter_address = &counter;
__device__ Node ring = {1, &ring};
__constant__ char greeting[] = "hi", *unset;
__managed__ real total;
__device__ float large[1 << 28] = {1};

extern "C" __global__ void __launch_bounds__(256, 2) k(Row *rows, const float *__restrict__ in, int n) {
    using namespace outer;
    using alias::depth;
    typedef unsigned long long int wide;
    extern __shared__ __align__(16) unsigned char bytes[];
    static int calls;
    long unsigned const int odd = sizeof host_table;
    float (*row)[4] = rows, *cells[2] = {rows[0], *row}, &first = **cells;
    wide real = (wide)-n * (odd) - 1;
    real * n;
    union { int i; float f; };
    f = float(*in);
    dim3 shape(2, 3), same = blockDim, one;
    uint3 back = shape;
    Node node{.value = i, .next = &ring};
    [[maybe_unused]] auto *next = node.next;
#pragma unroll
    for (auto &cell : rows[1]) cell = min(first, 1.f) + forward(calls++) + depth() + inner::depth() + hidden;
    if (int rest = n % 2) total = rest + dynamic[0] + bytes[0] + back.y + same.x + one.z;
    if (n < hidden || n > hidden) goto done;
    while (n-- > 0) { continue; }
done:
    return (void)0;
}
__device__ int forward(int value, int scale) { return value * scale; }
