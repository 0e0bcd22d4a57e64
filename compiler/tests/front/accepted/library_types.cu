#include <limits>
#include <stdint.h>

#pragma pack(push, 2)
struct Tight { char c; double d; };
#pragma pack(pop)
struct Loose { char c; double d; };

constexpr float FAR = std::numeric_limits<float>::infinity();

__global__ void k(int *p) {
    static_assert(sizeof(Tight) == 10 && alignof(Tight) == 2 && sizeof(Loose) == 16);
    static_assert(FAR > FLT_MAX && std::numeric_limits<double>::lowest() == -DBL_MAX);
    static_assert(std::numeric_limits<int>::max() == INT_MAX && std::numeric_limits<short>::min() == -32768);
    static_assert(std::numeric_limits<uint64_t>::max() == ~0ull && std::numeric_limits<unsigned>::min() == 0);
    static_assert(sizeof(uint_least16_t) == 2 && sizeof(int_fast64_t) == 8);
    __typeof__(p[0]) copy = 1;
    p[1] = (typeof(copy))2.5;
}
