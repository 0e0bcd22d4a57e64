// What the ladders share: the size argument, arrays on the device, and timing and checking a step.
#pragma once

#include <stdio.h>
#include <stdlib.h>

#include <vector>

#define CHECK(call)                                                                         \
    do {                                                                                    \
        cudaError_t status = (call);                                                        \
        if (status != cudaSuccess) {                                                        \
            fprintf(stderr, "%s:%d: %s\n", __FILE__, __LINE__, cudaGetErrorString(status)); \
            exit(1);                                                                        \
        }                                                                                   \
    } while (0)

// The first argument, or `fallback`. Sizes are whole tiles, which spares most kernels a bounds check.
inline int size_argument(int argc, char **argv, int fallback, int multiple, int largest) {
    if (argc < 2) return fallback;
    char *end;
    long size = strtol(argv[1], &end, 10);
    if (*end || size < multiple || size > largest || size % multiple != 0) {
        fprintf(stderr, "the size must be a multiple of %d, from %d to %d\n", multiple, multiple, largest);
        exit(2);
    }
    return size;
}

inline cudaDeviceProp device_properties() {
    cudaDeviceProp properties;
    CHECK(cudaGetDeviceProperties(&properties, 0));
    return properties;
}

// Whole numbers below `limit`, the same on every run. Small ones add up exactly in any order, even as
// floats, so results can be compared with `==`.
template <typename T>
std::vector<T> random_values(size_t count, int limit) {
    static unsigned state = 1;
    std::vector<T> values(count);
    for (T &value : values) {
        state = state * 1664525 + 1013904223;
        value = (state >> 16) % limit;
    }
    return values;
}

// Device memory that frees itself and converts to a pointer.
template <typename T>
class DeviceArray {
public:
    explicit DeviceArray(size_t count) : count(count) {
        CHECK(cudaMalloc(&data, count * sizeof(T)));
        CHECK(cudaMemset(data, 0, count * sizeof(T)));
    }
    explicit DeviceArray(const std::vector<T> &values) : count(values.size()) {
        CHECK(cudaMalloc(&data, count * sizeof(T)));
        CHECK(cudaMemcpy(data, values.data(), count * sizeof(T), cudaMemcpyHostToDevice));
    }
    DeviceArray(const DeviceArray &) = delete;
    DeviceArray &operator=(const DeviceArray &) = delete;
    ~DeviceArray() { cudaFree(data); }

    operator T *() const { return data; }

    std::vector<T> read() const {
        std::vector<T> values(count);
        CHECK(cudaMemcpy(values.data(), data, count * sizeof(T), cudaMemcpyDeviceToHost));
        return values;
    }

private:
    T *data;
    size_t count;
};

// The milliseconds that the device spends on what `launch` starts.
template <typename Launch>
float time_launch(Launch launch) {
    cudaEvent_t start, stop;
    CHECK(cudaEventCreate(&start));
    CHECK(cudaEventCreate(&stop));
    CHECK(cudaEventRecord(start));
    launch();
    CHECK(cudaGetLastError());
    CHECK(cudaEventRecord(stop));
    CHECK(cudaEventSynchronize(stop));
    float ms;
    CHECK(cudaEventElapsedTime(&ms, start, stop));
    CHECK(cudaEventDestroy(start));
    CHECK(cudaEventDestroy(stop));
    return ms;
}

// Prints a line per step, then the verdict.
class Ladder {
public:
    // `work` is what the step got done: bytes if `unit` is GB/s, operations if it is GFLOP/s.
    void report(const char *name, float ms, double work, const char *unit, bool is_right) {
        printf("%2d  %-36s %10.4f ms %10.1f %s%s\n", ++steps, name, ms, work / ms * 1e-6, unit,
               is_right ? "" : "  WRONG");
        passed = passed && is_right;
    }

    // Returns the exit status.
    int finish() const {
        puts(passed ? "PASS" : "FAIL");
        return !passed;
    }

private:
    int steps = 0;
    bool passed = true;
};
