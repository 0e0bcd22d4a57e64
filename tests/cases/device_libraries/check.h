// `CHECK` works in kernels and on the host, and `finish` reports the outcome.
#include <stdio.h>

__managed__ int failures;

#define CHECK(...)                                                             \
    do {                                                                       \
        if (!(__VA_ARGS__) && failures++ < 20) printf("line %d\n", __LINE__);  \
    } while (0)

static int finish() {
    bool has_passed = cudaDeviceSynchronize() == cudaSuccess && failures == 0;
    puts(has_passed ? "PASS" : "FAIL");
    return !has_passed;
}
