// Marsaglia's XORWOW: 160 bits of xorshift plus a counter. Subsequences are 2^67 numbers apart.
#pragma once

#include "power.h"
#include "xorwow_jumps.h"

namespace __mc_curand {

inline __device__ void xorshift(unsigned *v) {
    unsigned t = v[0] ^ v[0] >> 2;
    for (int i = 0; i < 4; i++) v[i] = v[i + 1];
    v[4] ^= v[4] << 4 ^ t ^ t << 1;
}

inline __device__ void times_x(unsigned *words) {
    unsigned overflow = -(words[4] >> 31);
    for (int i = 4; i >= 0; i--)
        words[i] = (words[i] << 1 | (i > 0 ? words[i - 1] >> 31 : 0)) ^ (xorwow_modulus[i] & overflow);
}

// Replaces `v` by the sum of those of its next 160 values that `weights` picks. A step is `xorshift` or `times_x`.
template <bool IsState> __device__ void weighted_sum(unsigned *v, const unsigned *weights) {
    unsigned next[5], sum[5] = {}, bits = 0;
    for (int i = 0; i < 5; i++) next[i] = v[i];
    for (int n = 0; n < 160; n++, bits >>= 1) {
        if (n % 32 == 0) bits = weights[n / 32];
        for (int i = 0; i < 5; i++) sum[i] ^= next[i] & -(bits & 1);
        if constexpr (IsState) xorshift(next);
        else times_x(next);
    }
    for (int i = 0; i < 5; i++) v[i] = sum[i];
}

struct bit_polynomial {
    unsigned words[5];

    __device__ bit_polynomial times(bit_polynomial other) const {
        weighted_sum<false>(other.words, words);
        return other;
    }
};

}

inline __device__ unsigned curand(curandStateXORWOW *state) {
    __mc_curand::xorshift(state->v);
    state->d += 362437;
    return state->v[4] + state->d;
}

inline __device__ void skipahead(unsigned long long n, curandStateXORWOW *state) {
    using namespace __mc_curand;
    state->d += 362437 * (unsigned)n;
    if (n < 4096) {
        for (unsigned i = 0; i < (unsigned)n; i++) xorshift(state->v);
    } else {
        bit_polynomial jump = power(bit_polynomial{{2}}, n);
        weighted_sum<true>(state->v, jump.words);
    }
}

// Six hex digits come from the table, which covers 16 million threads.
inline __device__ void skipahead_sequence(unsigned long long n, curandStateXORWOW *state) {
    using namespace __mc_curand;
    for (unsigned digits = n & 0xffffff, row = 0; digits != 0; digits /= 16, row += 16)
        weighted_sum<true>(state->v, xorwow_jumps[row + digits % 16]);
    if (n >> 24 == 0) return;
    bit_polynomial jump;
    for (int i = 0; i < 5; i++) jump.words[i] = xorwow_jumps[5 * 16 + 1][i];
    jump = power(jump, n >> 24 << 4);
    weighted_sum<true>(state->v, jump.words);
}

inline __device__ void curand_init(unsigned long long seed, unsigned long long subsequence, unsigned long long offset,
                                   curandStateXORWOW *state) {
    unsigned low = ((unsigned)seed ^ 0xaad26b49) * 1099087573u;
    unsigned high = ((unsigned)(seed >> 32) ^ 0xf7dcefdd) * 2591861531u;
    curandStateXORWOW fresh = {6615241 + low + high,
                               {123456789 + low, 362436069 ^ low, 521288629 + high, 88675123 ^ high, 5783321 + low}};
    skipahead_sequence(subsequence, &fresh);
    skipahead(offset, &fresh);
    *state = fresh;
}
