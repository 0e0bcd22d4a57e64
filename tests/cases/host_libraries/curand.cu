// cuRAND's generators: the device gets the host's numbers, offsets skip, and the distributions have their moments.
#include <assert.h>
#include <curand.h>
#include <stdio.h>

const int n = 20000;

template <class T> bool has_moments(const T *values, double mean, double variance) {
    cudaDeviceSynchronize();
    double sum = 0, squares = 0;
    for (int i = 0; i < n; i++) sum += values[i], squares += (values[i] - mean) * (values[i] - mean);
    return fabs(sum / n - mean) < 4 * sqrt(variance / n) && fabs(squares / n / variance - 1) < 0.05;
}

void check(curandRngType_t type, bool can_skip) {
    static unsigned on_host[n];
    void *data;
    cudaMallocManaged(&data, n * sizeof(double));
    curandGenerator_t device, host;
    curandCreateGenerator(&device, type);
    curandCreateGeneratorHost(&host, type);
    curandSetPseudoRandomGeneratorSeed(device, 1234);
    curandSetPseudoRandomGeneratorSeed(host, 1234);
    const int skipped = can_skip ? 9001 : 0;
    assert((curandSetGeneratorOffset(device, skipped) == CURAND_STATUS_SUCCESS) == can_skip);
    curandGenerate(device, (unsigned *)data, n);
    curandGenerate(host, on_host, n);
    cudaDeviceSynchronize();
    assert(memcmp(data, on_host + skipped, (n - skipped) * sizeof(unsigned)) == 0);

    curandGenerateUniform(device, (float *)data, n);
    assert(has_moments((float *)data, 0.5, 1.0 / 12));
    curandGenerateNormalDouble(device, (double *)data, n, 3, 2);
    assert(has_moments((double *)data, 3, 4));
    curandGeneratePoisson(device, (unsigned *)data, n, 900);
    assert(has_moments((unsigned *)data, 900, 900));
}

// The expected values are those of NVIDIA's host generators.
unsigned number_at_offset(curandRngType_t type) {
    curandGenerator_t generator;
    unsigned number;
    curandCreateGeneratorHost(&generator, type);
    curandSetPseudoRandomGeneratorSeed(generator, 0x500001234);
    curandSetGeneratorOffset(generator, 300001);
    curandGenerate(generator, &number, 1);
    return number;
}

int main() {
    assert(number_at_offset(CURAND_RNG_PSEUDO_XORWOW) == 2324031773);
    assert(number_at_offset(CURAND_RNG_PSEUDO_MRG32K3A) == 3920678925);
    assert(number_at_offset(CURAND_RNG_PSEUDO_PHILOX4_32_10) == 2268203647);
    check(CURAND_RNG_PSEUDO_DEFAULT, true);
    check(CURAND_RNG_PSEUDO_MRG32K3A, true);
    check(CURAND_RNG_PSEUDO_PHILOX4_32_10, true);
    check(CURAND_RNG_PSEUDO_MTGP32, false);
    check(CURAND_RNG_PSEUDO_MT19937, false);
    puts("PASS");
}
