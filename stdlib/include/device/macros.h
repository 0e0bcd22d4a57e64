// What the parts of the library share to save typing. Programs never see these macros.

#define MNEMONIC(text) #text

// In a template on T, the constant for floats or the one for doubles.
#define PICK(for_float, for_double) (sizeof(T) == 4 ? (T)(for_float) : (T)(for_double))

// ln 2 in two parts. The first is so short that multiplying it by an exponent is exact.
#define LN2_HIGH PICK(0x1.62e4p-1, 0x1.62e42fefa38p-1)
#define LN2_LOW PICK(1.4286068e-06f, 5.497923018708371e-14)

#define IN_STD(name) namespace std { using ::name; using ::name##f; }

// For a function that has its C forms.
#define UNARY_OVERLOADS(name)                                                     \
    __device__ float name(float x) { return name##f(x); }                         \
    template <typename T> __device__ double name(T x) { return name((double)x); } \
    IN_STD(name)
#define BINARY_OVERLOADS(name)                                                                                \
    __device__ float name(float x, float y) { return name##f(x, y); }                                         \
    template <typename T, typename U> __device__ double name(T x, U y) { return name((double)x, (double)y); } \
    IN_STD(name)

// For a function that is written once for both types, as the template `__mc_name`.
#define UNARY(name)                                              \
    __device__ float name##f(float x) { return __mc_##name(x); } \
    __device__ double name(double x) { return __mc_##name(x); }  \
    UNARY_OVERLOADS(name)
#define BINARY(name)                                                         \
    __device__ float name##f(float x, float y) { return __mc_##name(x, y); } \
    __device__ double name(double x, double y) { return __mc_##name(x, y); } \
    BINARY_OVERLOADS(name)

// For a function that is too rare to need its own float code.
#define THROUGH_DOUBLE(name)                                             \
    __device__ float name##f(float x) { return (float)name((double)x); } \
    UNARY_OVERLOADS(name)
