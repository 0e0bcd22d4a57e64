// The host compiler picks the instances of template kernels, however it is led to them.
#include <assert.h>
#include <stdio.h>

__managed__ int result;

template <class T, int N = 2> __global__ void scale(T *out, T value) { *out = value * N; }
template <> __global__ void scale<int, 0>(int *out, int) { *out = -1; }
template __global__ void scale<int, 9>(int *, int);

namespace shapes {
enum class Kind { Square, Cube };
template <Kind kind, bool, class... Sides> static __global__ void measure(int *out, Sides... sides) {
    *out = sizeof...(sides) * (kind == Kind::Cube ? 100 : 10);
}
}

namespace {
template <class T> struct Add {
    T amount;
    __device__ T operator()(T x) const { return x + amount; }
};
}
template <class F> __global__ void apply(int *out, F f) { *out = f(*out); }

template <int N> void from_host_template() {
    constexpr int twice = 2 * N;
    scale<int, twice><<<1, 1>>>(&result, 1);
}

static int finished() {
    assert(cudaDeviceSynchronize() == cudaSuccess);
    return result;
}

// Static constructors may launch too.
static const int early = (scale<<<1, 1>>>(&result, 21), finished());

int main() {
    assert(early == 42);
    scale<int, 0><<<1, 1>>>(&result, 5);
    assert(finished() == -1);
    from_host_template<3>();
    assert(finished() == 6);
    shapes::measure<shapes::Kind::Cube, true><<<1, 1>>>(&result, 1, 2.0, 'c');
    assert(finished() == 300);
    apply<<<1, 1>>>(&result, Add<int>{7});
    assert(finished() == 307);

    void (*volatile pointer)(int *, int) = scale<int, 4>;
    pointer<<<1, 1>>>(&result, 2);
    assert(finished() == 8);

    int *out = &result, value = 3;
    void *args[] = {&out, &value};
    assert(cudaLaunchKernel((void *)scale<int, 9>, 1, 1, args, 0, 0) == cudaSuccess);
    assert(finished() == 27);
    puts("PASS");
}
