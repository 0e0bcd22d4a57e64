// What the programs in this folder share: inputs, buffers and timing.
#pragma once
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include <vector>

static void check(cudaError_t err) {
    if (err != cudaSuccess) {
        fprintf(stderr, "CUDA error: %s\n", cudaGetErrorString(err));
        exit(1);
    }
}

// The next n numbers in [0, 1) of a sequence that is the same on every run, and in the twins.
static std::vector<float> uniform(size_t n) {
    static unsigned state = 1;
    std::vector<float> numbers(n);
    for (float &number : numbers) {
        state = state * 1664525u + 1013904223u;
        number = (state >> 8) / 16777216.0f;
    }
    return numbers;
}

template <class T> void write(T *device, const std::vector<T> &host) {
    check(cudaMemcpy(device, host.data(), host.size() * sizeof(T), cudaMemcpyHostToDevice));
}

template <class T> T *upload(const std::vector<T> &host) {
    T *device;
    check(cudaMalloc(&device, host.size() * sizeof(T)));
    write(device, host);
    return device;
}

template <class T> std::vector<T> download(const T *device, size_t n) {
    std::vector<T> host(n);
    check(cudaMemcpy(host.data(), device, n * sizeof(T), cudaMemcpyDeviceToHost));
    return host;
}

// The best of ten runs after a warm-up. `reset` is not timed.
template <class Run, class Reset> float best_ms(Run run, Reset reset) {
    cudaEvent_t start, stop;
    check(cudaEventCreate(&start));
    check(cudaEventCreate(&stop));
    float best = 1e30f, ms;
    for (int rep = 0; rep <= 10; rep++) {
        reset();
        check(cudaEventRecord(start));
        run();
        check(cudaEventRecord(stop));
        check(cudaEventSynchronize(stop));
        check(cudaGetLastError());
        check(cudaEventElapsedTime(&ms, start, stop));
        if (rep > 0 && ms < best) best = ms;
    }
    return best;
}
template <class Run> float best_ms(Run run) {
    return best_ms(run, [] {});
}

static void expect_near(double got, double want, double tolerance, size_t index) {
    if (!(fabs(got - want) <= tolerance)) {
        printf("wrong result at %zu: %g, expected %g\n", index, got, want);
        exit(1);
    }
}
