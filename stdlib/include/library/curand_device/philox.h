// Philox4x32-10 (Salmon and others, 2011): ten rounds scramble a 128-bit counter into four numbers.
//
// The counter's upper half is the subsequence. `STATE` counts how many of the four have been used.
#pragma once

inline __device__ uint4 curand_Philox4x32_10(uint4 c, uint2 key) {
    for (int round = 0; round < 10; round++, key.x += 0x9e3779b9, key.y += 0xbb67ae85)
        c = make_uint4(__umulhi(c.z, 0xcd9e8d57) ^ c.y ^ key.x, c.z * 0xcd9e8d57,
                       __umulhi(c.x, 0xd2511f53) ^ c.w ^ key.y, c.x * 0xd2511f53);
    return c;
}

namespace __mc_curand {

inline __device__ void advance(curandStatePhilox4_32_10 *state, unsigned long long high, unsigned long long low) {
    uint4 c = state->ctr;
    unsigned long long sum = ((unsigned long long)c.y << 32 | c.x) + low;
    high += ((unsigned long long)c.w << 32 | c.z) + (sum < low);
    state->ctr = make_uint4(sum, sum >> 32, high, high >> 32);
    state->output = curand_Philox4x32_10(state->ctr, state->key);
}

inline __device__ unsigned pick(unsigned i, unsigned a, unsigned b, unsigned c, unsigned d) {
    return i < 2 ? (i == 0 ? a : b) : (i == 2 ? c : d);
}

}

inline __device__ unsigned curand(curandStatePhilox4_32_10 *state) {
    uint4 now = state->output;
    unsigned used = state->STATE;
    state->STATE = (used + 1) % 4;
    if (used == 3) __mc_curand::advance(state, 0, 1);
    return __mc_curand::pick(used, now.x, now.y, now.z, now.w);
}

inline __device__ uint4 curand4(curandStatePhilox4_32_10 *state) {
    using __mc_curand::pick;
    uint4 a = state->output;
    __mc_curand::advance(state, 0, 1);
    uint4 b = state->output;
    unsigned used = state->STATE;
    return make_uint4(pick(used, a.x, a.y, a.z, a.w), pick(used, a.y, a.z, a.w, b.x), pick(used, a.z, a.w, b.x, b.y),
                      pick(used, a.w, b.x, b.y, b.z));
}

inline __device__ void skipahead(unsigned long long n, curandStatePhilox4_32_10 *state) {
    unsigned used = state->STATE + n % 4;
    state->STATE = used % 4;
    __mc_curand::advance(state, 0, n / 4 + used / 4);
}

inline __device__ void skipahead_sequence(unsigned long long n, curandStatePhilox4_32_10 *state) {
    __mc_curand::advance(state, n, 0);
}

inline __device__ void curand_init(unsigned long long seed, unsigned long long subsequence, unsigned long long offset,
                                   curandStatePhilox4_32_10 *state) {
    *state = curandStatePhilox4_32_10{{}, {}, make_uint2(seed, seed >> 32), (unsigned)offset % 4};
    __mc_curand::advance(state, subsequence, offset / 4);
}
