// A 16-bit float and a pair of them. See `define.h` for the macros.

struct __align__(2) MC_ONE_RAW { unsigned short x; };
struct __align__(4) MC_TWO_RAW { unsigned short x, y; };

struct __align__(2) MC_ONE {
    unsigned short __x;

    MC_ONE() = default;
    __host__ __device__ constexpr MC_ONE(const MC_ONE_RAW &raw) : __x(raw.x) {}
#define MC_FROM(T) __host__ __device__ MC_ONE(T value) : __x(MC_FORMAT::nearest(__mc_narrow_float::to_odd(value))) {}
    MC_FROM(float)
    MC_FROM(double)
    MC_FROM(int)
    MC_FROM(unsigned)
    MC_FROM(long)
    MC_FROM(unsigned long)
    MC_FROM(long long)
    MC_FROM(unsigned long long)
#undef MC_FROM

    // A float holds every value exactly, so conversions to other numbers go by way of this one.
    __host__ __device__ operator float() const { return MC_FORMAT::widen(__x); }
    __host__ __device__ operator MC_ONE_RAW() const { return {__x}; }
};

struct __align__(4) MC_TWO {
    MC_ONE x, y;

    MC_TWO() = default;
    __host__ __device__ constexpr MC_TWO(const MC_ONE &low, const MC_ONE &high) : x(low), y(high) {}
    __host__ __device__ constexpr MC_TWO(const MC_TWO_RAW &raw) : x(MC_ONE_RAW{raw.x}), y(MC_ONE_RAW{raw.y}) {}
    __host__ __device__ operator MC_TWO_RAW() const { return {x.__x, y.__x}; }
};
