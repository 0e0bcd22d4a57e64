// L'Ecuyer's MRG32k3a: the difference of two recurrences of order three, each modulo a prime just below 2^32.
//
// Subsequences are 2^76 numbers apart, and sequences 2^127.
#pragma once

#include "power.h"

namespace __mc_curand {

// s[3] = A0 s[0] + A1 s[1] + A2 s[2], modulo 2^32 - Gap. A value of this type is a polynomial for its jumps.
template <unsigned Gap, unsigned A0, unsigned A1, unsigned A2> struct recurrence {
    unsigned terms[3];

    // `a * b + c`. The upper word counts as `Gap` times its value, so folding it down shrinks the number.
    static __device__ unsigned multiply_add(unsigned a, unsigned b, unsigned c) {
        unsigned long long x = (unsigned long long)a * b + c;
        for (int fold = 0; fold < 2; fold++) x = (x >> 32) * Gap + (unsigned)x;
        return x >= 0u - Gap ? x + Gap : x;
    }
    static __device__ unsigned dot(const unsigned *s, unsigned a, unsigned b, unsigned c) {
        return multiply_add(s[0], a, multiply_add(s[1], b, multiply_add(s[2], c, 0)));
    }
    static __device__ unsigned step(unsigned *s) {
        unsigned next = dot(s, A0, A1, A2);
        s[0] = s[1], s[1] = s[2], s[2] = next;
        return next;
    }

    __device__ recurrence times(recurrence other) const {
        unsigned *b = other.terms;
        recurrence sum = {};
        for (int i = 0; i < 3; i++) {
            for (int j = 0; j < 3; j++) sum.terms[j] = multiply_add(terms[i], b[j], sum.terms[j]);
            other = recurrence{{multiply_add(b[2], A0, 0), multiply_add(b[2], A1, b[0]), multiply_add(b[2], A2, b[1])}};
        }
        return sum;
    }

    // Makes this jump `n` times.
    __device__ void jump(unsigned *s, unsigned long long n) const {
        recurrence weights = power(*this, n);
        unsigned next[3] = {s[0], s[1], s[2]};
        for (int i = 0; i < 3; i++, step(next)) s[i] = dot(next, weights.terms[0], weights.terms[1], weights.terms[2]);
    }
};
typedef recurrence<209, 0u - 209 - 810728, 1403580, 0> first;
typedef recurrence<22853, 0u - 22853 - 1370589, 0, 527612> second;

}

// A whole number from 1 to 2^32 - 209.
inline __device__ double curand_MRG32k3a(curandStateMRG32k3a *state) {
    unsigned a = __mc_curand::first::step(state->s1), b = __mc_curand::second::step(state->s2);
    return a > b ? a - b : a - b - 209;
}
inline __device__ unsigned curand(curandStateMRG32k3a *state) { return curand_MRG32k3a(state) * 1.000000048662; }

inline __device__ void skipahead(unsigned long long n, curandStateMRG32k3a *state) {
    __mc_curand::first{{0, 1, 0}}.jump(state->s1, n);
    __mc_curand::second{{0, 1, 0}}.jump(state->s2, n);
}
inline __device__ void skipahead_subsequence(unsigned long long n, curandStateMRG32k3a *state) {
    __mc_curand::first{{82758667u, 1871391091u, 4127413238u}}.jump(state->s1, n);
    __mc_curand::second{{1511326704u, 3759209742u, 1610795712u}}.jump(state->s2, n);
}
inline __device__ void skipahead_sequence(unsigned long long n, curandStateMRG32k3a *state) {
    __mc_curand::first{{2427906178u, 3580155704u, 949770784u}}.jump(state->s1, n);
    __mc_curand::second{{1464411153u, 277697599u, 1610723613u}}.jump(state->s2, n);
}

inline __device__ void curand_init(unsigned long long seed, unsigned long long subsequence, unsigned long long offset,
                                   curandStateMRG32k3a *state) {
    unsigned low = seed == 0 ? 1 : seed ^ 0x55555555, high = seed == 0 ? 1 : seed >> 32 ^ 0xaaaaaaaa;
    curandStateMRG32k3a fresh = {};
    for (int i = 0; i < 3; i++) {
        fresh.s1[i] = __mc_curand::first::multiply_add(i == 1 ? high : low, 12345, 0);
        fresh.s2[i] = __mc_curand::second::multiply_add(i == 1 ? low : high, 12345, 0);
    }
    skipahead_subsequence(subsequence, &fresh);
    skipahead(offset, &fresh);
    *state = fresh;
}
