// cuRAND's device API: known numbers of the real library, and jumps against one another.
#include <curand_kernel.h>

#include "check.h"

static_assert(sizeof(curandState) == 48 && sizeof(curandStatePhilox4_32_10_t) == 64, "");

template <class State> __device__ void known(unsigned first, float uniform, float normal, unsigned last) {
    State state;
    curand_init(1234, 999999, 5, &state);
    CHECK(curand(&state) == first && fabsf(curand_uniform(&state) - uniform) < 1e-6f);
    curand_uniform_double(&state);
    CHECK(fabsf(curand_normal(&state) - normal) < 1e-3f);
    curand_normal(&state), curand_normal_double(&state), curand_log_normal(&state, 0.5f, 0.25f);
    curand_poisson(&state, 10), curand_poisson(&state, 5000);
    skipahead(77, &state), skipahead_sequence(3, &state);
    CHECK(curand(&state) == last);
}
__global__ void xorwow() { known<curandState>(3291082294, 0.7137856f, -0.1420f, 1755461266); }
__global__ void philox() { known<curandStatePhilox4_32_10_t>(2402306888, 0.5207697f, -0.0619f, 629581965); }
__global__ void mrg() { known<curandStateMRG32k3a_t>(1776508867, 0.4304841f, -0.1444f, 1900007833); }

// Each row of the table of jumps follows from the rows before it.
__global__ void table() {
    unsigned long long unit = 1ull << threadIdx.x / 16 * 4, n = (threadIdx.x % 16 + 1) * unit;
    curandState direct, stepped;
    curand_init(7, n, 0, &direct);
    curand_init(7, n - unit, 0, &stepped);
    skipahead_sequence(unit, &stepped);
    CHECK(curand(&direct) == curand(&stepped));
}

__managed__ float mean, variance;

__global__ void poisson() {
    curandState state;
    curand_init(1, 0, 1000 * threadIdx.x, &state);
    for (int i = 0; i < 100; i++) {
        float deviation = curand_poisson(&state, 100) - 100.0f;
        atomicAdd(&mean, deviation / 6400), atomicAdd(&variance, deviation * deviation / 6400);
    }
}

int main() {
    xorwow<<<1, 1>>>(), philox<<<1, 1>>>(), mrg<<<1, 1>>>();
    table<<<1, 96>>>();
    poisson<<<1, 64>>>();
    cudaDeviceSynchronize();
    CHECK(fabsf(mean) < 0.6f && fabsf(variance - 100) < 9);
    return finish();
}
