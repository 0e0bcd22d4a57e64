// Results that must be exact: directed rounding against the host's rounding modes, integer intrinsics against
// wide arithmetic, and the powers and logarithms that have whole answers.
#include <fenv.h>
#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

#include <random>

#define N 2048

struct Inputs {
    double x, y;
    float f, g, h;
    long long wide;
    int a, b, c;
};

// The name without its rounding suffix, the arguments, and the same operation on the host.
#define ROUNDED(X)                                                     \
    X(__dadd, (in.x, in.y), in.x + in.y)                               \
    X(__dsub, (in.x, in.y), in.x - in.y)                               \
    X(__dmul, (in.x, in.y), in.x * in.y)                               \
    X(__ddiv, (in.x, in.y), in.x / in.y)                               \
    X(__drcp, (in.x), 1 / in.x)                                        \
    X(__dsqrt, (in.x), sqrt(in.x))                                     \
    X(__fadd, (in.f, in.g), in.f + in.g)                               \
    X(__fsub, (in.f, in.g), in.f - in.g)                               \
    X(__fmul, (in.f, in.g), in.f * in.g)                               \
    X(__fdiv, (in.f, in.g), in.f / in.g)                               \
    X(__fsqrt, (in.f), sqrtf(in.f))                                    \
    X(__fmaf, (in.f, in.g, in.h), fmaf(in.f, in.g, in.h))              \
    X(__double2float, (in.x), (float)in.x)                             \
    X(__int2float, (in.a), (float)in.a)                                \
    X(__ll2float, (in.wide), (float)in.wide)                           \
    X(__ll2double, (in.wide), (double)in.wide)                         \
    X(__ull2double, (in.wide), (double)(long double)(uint64_t)in.wide) \
    X(__double2int, (in.a / 4.0), lrint(in.a / 4.0))

// The device's expression and the host's. `a`, `b` and `c` are ints, `u` and `v` unsigned, and `n` is 0 to 63.
#define EXACT(X)                                                                           \
    X(__ffs(u << n % 32), __builtin_ffs(u << n % 32))                                      \
    X(__ffsll((uint64_t)u << n), __builtin_ffsll((uint64_t)u << n))                        \
    X(__clzll(in.wide), in.wide ? __builtin_clzll(in.wide) : 64)                           \
    X(__popcll(in.wide), __builtin_popcountll(in.wide))                                    \
    X(__fns(u | 1, 0, __popc(u | 1)), 31 - __builtin_clz(u | 1))                           \
    X(__byte_perm(u, v, 0x4703), u >> 24 | (u & 255) << 8 | v >> 24 << 16 | v << 24)       \
    X(__funnelshift_l(u, v, n), (unsigned)(((uint64_t)v << 32 | u) << n % 32 >> 32))       \
    X(__funnelshift_rc(u, v, n), (unsigned)(((uint64_t)v << 32 | u) >> (n < 32 ? n : 32))) \
    X(__mul24(a, b), (int)(((int64_t)a << 40 >> 40) * ((int64_t)b << 40 >> 40)))           \
    X(__umulhi(u, v), (uint64_t)u * v >> 32)                                               \
    X(__rhadd(a, b), ((int64_t)a + b + 1) >> 1)                                            \
    X(__urhadd(u, v), ((uint64_t)u + v + 1) >> 1)                                          \
    X(__sad(a, b, c), (unsigned)(llabs((int64_t)a - b) + c))                               \
    X(__dp4a(a, b, c), dot<int8_t>(a, b, c))                                               \
    X(__dp4a(u, v, (unsigned)c), (unsigned)dot<uint8_t>(a, b, c))                          \
    X(min(a, v), u < v ? u : v)                                                            \
    X(powf(2, n - 30), ldexp(1, n - 30))                                                   \
    X(powf(n - 30, 3), (n - 30) * (n - 30) * (n - 30))                                     \
    X(powf(10, n % 11), (double)powl(10, n % 11))                                          \
    X(pow(n % 16 * 1.0, n / 5), (double)powl(n % 16, n / 5))                               \
    X(pow(n * n, 0.5), n)                                                                  \
    X(exp2f(n - 140), ldexp(1, n - 140))                                                   \
    X(exp10(n % 23 * 1.0), (double)powl(10, n % 23))                                       \
    X(log2f(1ull << n), n)                                                                 \
    X(log10f(powf(10, n % 11)), n % 11)                                                    \
    X(log10(pow(10, n % 23)), n % 23)                                                      \
    X(cbrtf(n * n * n), n)                                                                 \
    X(std::cbrt(-1.0 * n * n * n), -1.0 * n)                                               \
    X(tgamma(n % 22 + 1.0), (double)tgammal(n % 22 + 1))                                   \
    X(hypot(3.0 * n, 4.0 * n), 5 * n)                                                      \
    X(expf(0) + cosf(0) + cos(0.0) + cosh(0.0) + erfcf(0) + tanhf(20) + normcdf(0.0), 6.5) \
    X(atan2f(n, -1e30f), (float)M_PI)                                                      \
    X(4 * atan(1.0) + acos(-1.0), 2 * M_PI)

#define COUNT(...) +1
#define RESULTS (4 * (0 ROUNDED(COUNT)) EXACT(COUNT))
#define NAME_OPERANDS                             \
    int a = in.a, b = in.b, c = in.c, n = c & 63; \
    unsigned u = a, v = b;

#define ROUNDED_ON_DEVICE(name, arguments, host)                \
    *out++ = name##_rn arguments, *out++ = name##_rz arguments, \
    *out++ = name##_ru arguments, *out++ = name##_rd arguments;
#define EXACT_ON_DEVICE(device, host) *out++ = device;
__global__ void evaluate(const Inputs *inputs, double *out)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    Inputs in = inputs[i];
    NAME_OPERANDS
    out += i * RESULTS;
    ROUNDED(ROUNDED_ON_DEVICE)
    EXACT(EXACT_ON_DEVICE)
}

template <class Byte> int dot(int a, int b, unsigned sum)
{
    for (int shift = 0; shift < 32; shift += 8) sum += (Byte)(a >> shift) * (Byte)(b >> shift);
    return sum;
}

int wrong;

void expect(const char *what, int i, double got, double want)
{
    bool same = isnan(want) ? isnan(got) : got == want && signbit(got) == signbit(want);
    if (!same && wrong++ < 20) printf("%s of input %d is %a, not %a\n", what, i, got, want);
}

// The volatile operands and result hold the operation between the two changes of mode.
#define ROUNDED_ON_HOST(name, arguments, host)                               \
    for (int mode : {FE_TONEAREST, FE_TOWARDZERO, FE_UPWARD, FE_DOWNWARD}) { \
        fesetround(mode);                                                    \
        volatile double want = host;                                         \
        fesetround(FE_TONEAREST);                                            \
        expect(#name, i, *got++, want);                                      \
    }
#define EXACT_ON_HOST(device, host) expect(#device, i, *got++, host);

int main()
{
    std::mt19937_64 random(1);
    auto number = [&](int exponents) {
        double special[] = {0.0, -0.0, 1, -1, INFINITY, NAN}, fraction = (int64_t)random() * 0x1p-63;
        int kind = random() % 16, exponent = random() % (2 * exponents) - exponents;
        return kind < 6 ? special[kind] : ldexp(fraction, kind < 11 ? exponent : exponent % 30);
    };
    Inputs *inputs;
    double *got;
    cudaMallocManaged(&inputs, N * sizeof(Inputs));
    cudaMallocManaged(&got, N * RESULTS * sizeof(double));
    for (int i = 0; i < N; i++) {
        inputs[i] = {number(1070), number(1070), (float)number(145), (float)number(145), (float)number(145),
                     (long long)random() >> i % 64, (int)random(), (int)random(), (int)random()};
    }
    evaluate<<<N / 128, 128>>>(inputs, got);
    wrong = cudaDeviceSynchronize() != cudaSuccess;

    for (int i = 0; i < N; i++) {
        volatile Inputs &in = inputs[i];
        NAME_OPERANDS
        ROUNDED(ROUNDED_ON_HOST)
        EXACT(EXACT_ON_HOST)
    }
    printf("%d wrong\n%s\n", wrong, wrong ? "FAIL" : "PASS");
    return wrong != 0;
}
