// Random engines and distributions, for the host and for kernels.
#pragma once

#include <thrust/detail/all.h>

namespace thrust {
namespace random {

// x becomes (A x + C) mod M. An M of 0 stands for the size of the type.
template <class UInt, UInt A, UInt C, UInt M> class linear_congruential_engine {
    typedef unsigned long long wide;
    static_assert(wide(M) <= 1ull << 32, "minicuda supports moduli of at most 32 bits, and the size of the type");
    UInt state;

    THRUST_ANYWHERE static UInt step(wide a, wide x, wide c) {
        if constexpr (M == 0) return UInt(a * x + c);
        else return UInt((a * x + c) % M);
    }

public:
    typedef UInt result_type;
    static constexpr UInt multiplier = A, increment = C, modulus = M, default_seed = 1;
    static constexpr UInt min = C == 0 ? 1 : 0, max = M - 1;

    THRUST_ANYWHERE explicit linear_congruential_engine(UInt value = 1) { seed(value); }
    THRUST_ANYWHERE void seed(UInt value = 1) {
        state = step(1, value, 0);
        if (state == 0 && C == 0) state = 1;
    }
    THRUST_ANYWHERE UInt operator()() { return state = step(A, state, C); }

    // Two steps make one step of the same form, so this takes a round for each bit of `n`.
    THRUST_ANYWHERE void discard(unsigned long long n) {
        for (UInt a = A, c = C; n > 0; n >>= 1) {
            if (n & 1) state = step(a, state, c);
            c = step(a, c, c);
            a = step(a, a, 0);
        }
    }
    THRUST_ANYWHERE bool operator==(const linear_congruential_engine &other) const { return state == other.state; }
    THRUST_ANYWHERE bool operator!=(const linear_congruential_engine &other) const { return state != other.state; }
};

typedef linear_congruential_engine<unsigned, 16807, 0, 2147483647> minstd_rand0;
typedef linear_congruential_engine<unsigned, 48271, 0, 2147483647> minstd_rand;
typedef minstd_rand default_random_engine;

// L'Ecuyer's combination of three shift registers.
class taus88 {
    unsigned a, b, c;

    THRUST_ANYWHERE static unsigned step(unsigned x, int k, int q, int s) {
        return ((x & (~0u << (32 - k))) << s) ^ (((x << q) ^ x) >> (k - s));
    }

public:
    typedef unsigned result_type;
    static constexpr unsigned min = 0, max = ~0u;

    THRUST_ANYWHERE explicit taus88(unsigned value = 341) { seed(value); }
    THRUST_ANYWHERE void seed(unsigned value = 341) { a = b = c = value; }
    THRUST_ANYWHERE unsigned operator()() {
        a = step(a, 31, 13, 12), b = step(b, 29, 2, 4), c = step(c, 28, 3, 17);
        return a ^ b ^ c;
    }
    THRUST_ANYWHERE void discard(unsigned long long n) {
        for (; n > 0; n--) (*this)();
    }
};

template <class Real = double> class uniform_real_distribution {
    Real low, high;

public:
    typedef Real result_type;

    THRUST_ANYWHERE explicit uniform_real_distribution(Real a = 0, Real b = 1) : low(a), high(b) {}
    THRUST_ANYWHERE Real a() const { return low; }
    THRUST_ANYWHERE Real b() const { return high; }
    THRUST_ANYWHERE Real min() const { return low; }
    THRUST_ANYWHERE Real max() const { return high; }
    THRUST_ANYWHERE void reset() {}
    template <class Engine> THRUST_ANYWHERE Real operator()(Engine &engine) const {
        const Real fraction = Real(engine() - Engine::min) / (Real(1) + Real(Engine::max - Engine::min));
        return fraction * (high - low) + low;
    }
};

template <class Int = int> class uniform_int_distribution {
    static constexpr Int largest = Int(~0ull >> (64 - 8 * sizeof(Int) + (Int(-1) < 0)));
    Int low, high;

public:
    typedef Int result_type;

    THRUST_ANYWHERE explicit uniform_int_distribution(Int a = 0, Int b = largest) : low(a), high(b) {}
    THRUST_ANYWHERE Int a() const { return low; }
    THRUST_ANYWHERE Int b() const { return high; }
    THRUST_ANYWHERE Int min() const { return low; }
    THRUST_ANYWHERE Int max() const { return high; }
    THRUST_ANYWHERE void reset() {}
    template <class Engine> THRUST_ANYWHERE Int operator()(Engine &engine) const {
        return Int(::floor(uniform_real_distribution<double>(double(low), double(high) + 1)(engine)));
    }
};

template <class Real = double> class normal_distribution {
    Real centre, spread;

public:
    typedef Real result_type;

    THRUST_ANYWHERE explicit normal_distribution(Real mean = 0, Real stddev = 1) : centre(mean), spread(stddev) {}
    THRUST_ANYWHERE Real mean() const { return centre; }
    THRUST_ANYWHERE Real stddev() const { return spread; }
    THRUST_ANYWHERE void reset() {}
    // One draw for each value, which programs count on when they `discard` a thread's index.
    template <class Engine> THRUST_ANYWHERE Real operator()(Engine &engine) const {
        const double p = (double(engine() - Engine::min) + 0.5) / (double(Engine::max - Engine::min) + 1);
        return centre + spread * Real(p < 0.5 ? -upper_quantile(p) : upper_quantile(1 - p));
    }

private:
    // The x above which a standard normal lies with probability p: Newton's method on the logarithm of the tail.
    THRUST_ANYWHERE static double upper_quantile(double p) {
        double x = ::sqrt(-2 * ::log(2 * p));
        for (int round = 0; round < 5; round++) {
            const double tail = 0.5 * ::erfc(x * 0.7071067811865476), density = 0.3989422804014327 * ::exp(-0.5 * x * x);
            x += ::log(tail / p) * tail / density;
        }
        return x;
    }
};

}  // namespace random

using random::default_random_engine;
using random::linear_congruential_engine;
using random::minstd_rand;
using random::minstd_rand0;
using random::normal_distribution;
using random::taus88;
using random::uniform_int_distribution;
using random::uniform_real_distribution;

}  // namespace thrust
