// What a library refuses fails the program, even one that ignores the status.
#include <curand.h>

int main() {
    curandGenerator_t generator;
    curandCreateGenerator(&generator, CURAND_RNG_QUASI_SOBOL32);  // FAILS: unsupported
}
