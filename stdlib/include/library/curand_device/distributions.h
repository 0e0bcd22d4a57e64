// Uniform, normal, log-normal and Poisson numbers. A uniform number is never 0, and may be 1.
#pragma once

inline __device__ float _curand_uniform(unsigned bits) { return bits * 0x1p-32f + 0x1p-33f; }

namespace __mc_curand {

template <class State> __device__ double uniform53(State *state) {
    unsigned long long low = curand(state), high = curand(state);
    return (low ^ high << 21) * 0x1p-53 + 0x1p-54;
}
inline __device__ double uniform53(curandStateMRG32k3a *state) {
    return curand_MRG32k3a(state) * 2.3283065498378288e-10;
}

}

template <class State> __device__ float curand_uniform(State *state) { return _curand_uniform(curand(state)); }
inline __device__ float curand_uniform(curandStateMRG32k3a *state) { return __mc_curand::uniform53(state); }
template <class State> __device__ double curand_uniform_double(State *state) { return __mc_curand::uniform53(state); }
inline __device__ double curand_uniform_double(curandStatePhilox4_32_10 *state) {
    return curand(state) * 0x1p-32 + 0x1p-32;
}
inline __device__ float4 curand_uniform4(curandStatePhilox4_32_10 *state) {
    uint4 bits = curand4(state);
    return {_curand_uniform(bits.x), _curand_uniform(bits.y), _curand_uniform(bits.z), _curand_uniform(bits.w)};
}
inline __device__ double2 curand_uniform2_double(curandStatePhilox4_32_10 *state) {
    return {__mc_curand::uniform53(state), __mc_curand::uniform53(state)};
}

// The Box-Muller transform: one uniform number gives a radius, and the next an angle.
template <class State> __device__ float2 curand_normal2(State *state) {
    float radius = sqrtf(-2 * logf(curand_uniform(state))), sine, cosine;
    sincospif(2 * curand_uniform(state), &sine, &cosine);
    return {radius * sine, radius * cosine};
}
template <class State> __device__ double2 curand_normal2_double(State *state) {
    double radius = sqrt(-2 * log(__mc_curand::uniform53(state))), sine, cosine;
    sincospi(2 * __mc_curand::uniform53(state), &sine, &cosine);
    return {radius * sine, radius * cosine};
}

// Hands out the spare number if its flag is `kind`. Otherwise makes a pair, and keeps the second.
#define MC_ONE_OF_PAIR(T, suffix, kind, pair_of_them)  \
    if (state->boxmuller_flag##suffix == kind) {       \
        state->boxmuller_flag##suffix = 0;             \
        return state->boxmuller_extra##suffix;         \
    }                                                  \
    T##2 pair = pair_of_them;                          \
    state->boxmuller_flag##suffix = kind;              \
    state->boxmuller_extra##suffix = pair.y;           \
    return pair.x;
#define MC_TWO_PAIRS(pair_of_them)               \
    auto low = pair_of_them, high = pair_of_them; \
    return {low.x, low.y, high.x, high.y};

#define MC_NORMALS(T, suffix)                                                                                  \
    template <class State> __device__ T##2 curand_log_normal2##suffix(State *state, T mean, T deviation) {     \
        T##2 normal = curand_normal2##suffix(state);                                                           \
        return {exp(mean + deviation * normal.x), exp(mean + deviation * normal.y)};                           \
    }                                                                                                          \
    template <class State> __device__ T curand_normal##suffix(State *state) {                                  \
        MC_ONE_OF_PAIR(T, suffix, 1, curand_normal2##suffix(state))                                            \
    }                                                                                                          \
    template <class State> __device__ T curand_log_normal##suffix(State *state, T mean, T deviation) {         \
        MC_ONE_OF_PAIR(T, suffix, 2, curand_log_normal2##suffix(state, mean, deviation))                       \
    }                                                                                                          \
    inline __device__ T##4 curand_normal4##suffix(curandStatePhilox4_32_10 *state) {                           \
        MC_TWO_PAIRS(curand_normal2##suffix(state))                                                            \
    }                                                                                                          \
    inline __device__ T##4 curand_log_normal4##suffix(curandStatePhilox4_32_10 *state, T mean, T deviation) {  \
        MC_TWO_PAIRS(curand_log_normal2##suffix(state, mean, deviation))                                       \
    }
MC_NORMALS(float, )
MC_NORMALS(double, _double)
inline __device__ double4 curand_uniform4_double(curandStatePhilox4_32_10 *state) {
    MC_TWO_PAIRS(curand_uniform2_double(state))
}
#undef MC_NORMALS
#undef MC_TWO_PAIRS
#undef MC_ONE_OF_PAIR

namespace __mc_curand {

// Knuth's method: how many uniform factors keep e^mean above 1?
template <class State> __device__ unsigned poisson_by_products(State *state, float mean) {
    unsigned count = 0;
    for (float product = expf(mean) * curand_uniform(state); product > 1; product *= curand_uniform(state)) count++;
    return count;
}

// Hoermann's transformed rejection (1993).
template <class State> __device__ unsigned poisson_by_rejection(State *state, double mean) {
    double b = 0.931 + 2.53 * sqrt(mean), a = 0.02483 * b - 0.059, scale = 1.1239 + 1.1328 / (b - 3.4);
    while (true) {
        double u = curand_uniform_double(state) - 0.5, v = curand_uniform_double(state), edge = 0.5 - fabs(u);
        double k = floor((2 * a / edge + b) * u + mean + 0.43);
        if (k >= 0 && log(v * scale / (a / (edge * edge) + b)) <= k * log(mean) - mean - lgamma(k + 1)) return k;
    }
}

}

template <class State> __device__ unsigned curand_poisson(State *state, double mean) {
    if (mean < 64) return __mc_curand::poisson_by_products(state, mean);
    if (mean <= 4000) return __mc_curand::poisson_by_rejection(state, mean);
    return sqrt(mean) * curand_normal_double(state) + mean + 0.5;
}
inline __device__ uint4 curand_poisson4(curandStatePhilox4_32_10 *state, double mean) {
    unsigned counts[4];
    for (unsigned &count : counts) count = curand_poisson(state, mean);
    return {counts[0], counts[1], counts[2], counts[3]};
}
