// The two 16-bit float formats, as conversions between their bits and wider numbers.
//
// Each format knows how to round a float to nearest. Everything else reaches that one step by *rounding to odd*:
// a value that is no float becomes the neighbouring float whose last bit is 1. That float lies on the same side
// of every 16-bit number, and of every tie, as the value did, so rounding twice does no harm.
#pragma once

#include <cuda_runtime.h>
#include <math.h>

#define __MC_BOTH inline __host__ __device__

namespace __mc_narrow_float {

#ifdef __MINICUDA_DEVICE__
__MC_BOTH unsigned bits_of(float x) { return __float_as_uint(x); }
__MC_BOTH float float_of(unsigned bits) { return __uint_as_float(bits); }
#else
inline unsigned bits_of(float x) { return __builtin_bit_cast(unsigned, x); }
inline float float_of(unsigned bits) { return __builtin_bit_cast(float, bits); }
#endif

constexpr unsigned sign_bit = 0x8000, not_a_number = 0x7fff;

// IEEE binary16: 5 bits of exponent and 10 of fraction. A float's exponent has a bias that is 112 greater.
struct binary16 {
    static __MC_BOTH float widen(unsigned bits) {
        unsigned magnitude = bits & 0x7fff;
        unsigned normal = (magnitude << 13) + (magnitude >= 0x7c00 ? 224u << 23 : 112u << 23);
        unsigned subnormal = bits_of((int)magnitude * 0x1p-24f);
        return float_of((magnitude < 0x400 ? subnormal : normal) | (bits & sign_bit) << 16);
    }
    static __MC_BOTH unsigned nearest(float x) {
        unsigned magnitude = bits_of(x) & 0x7fffffff;
        unsigned normal = (magnitude - (112u << 23) + 0xfff + (magnitude >> 13 & 1)) >> 13;
        // Floats near 0.5 are as far apart as subnormal halves, so the addition does the rounding.
        unsigned subnormal = bits_of(float_of(magnitude) + 0.5f) - bits_of(0.5f);
        unsigned rounded = magnitude < 113u << 23 ? subnormal : normal < 0x7c00 ? normal : 0x7c00;
        return x != x ? not_a_number : rounded | (bits_of(x) >> 16 & sign_bit);
    }
};

// The upper half of a float.
struct brain16 {
    static __MC_BOTH float widen(unsigned bits) { return float_of(bits << 16); }
    static __MC_BOTH unsigned nearest(float x) {
        return x != x ? not_a_number : (bits_of(x) + 0x7fff + (bits_of(x) >> 16 & 1)) >> 16;
    }
};

// Rounds `x + error` to odd, where `error` is far smaller than `x`.
__MC_BOTH float to_odd(double x, double error = 0) {
    float nearest = (float)x;
    double left = (x - nearest) + error;
    bool is_above = left > 0, is_below = left < 0, has_overshot = x > 0 ? is_below : is_above;
    return float_of((bits_of(nearest) - has_overshot) | is_above | is_below);
}
__MC_BOTH float to_odd(float x) { return x; }
__MC_BOTH float to_odd(int x) { return to_odd((double)x); }
__MC_BOTH float to_odd(unsigned x) { return to_odd((double)x); }

__MC_BOTH float sum_to_odd(double x, double y) {
    double sum = x + y, y_part = sum - x;
    return to_odd(sum, (x - (sum - y_part)) + (y - y_part));
}
__MC_BOTH float to_odd(long long x) { return sum_to_odd((double)(x >> 32) * 0x1p32, (unsigned)x); }
__MC_BOTH float to_odd(unsigned long long x) { return sum_to_odd((double)(x >> 32) * 0x1p32, (unsigned)x); }
__MC_BOTH float to_odd(long x) { return to_odd((long long)x); }
__MC_BOTH float to_odd(unsigned long x) { return to_odd((unsigned long long)x); }

// Rounds up (1), down (-1) or towards zero (0). Neighbours of one sign have neighbouring bit patterns.
template <class Format> __MC_BOTH unsigned directed(float x, int direction) {
    unsigned bits = Format::nearest(x);
    float nearest = fabsf(Format::widen(bits));
    bool is_outward = x * direction > 0;
    return is_outward ? bits + (nearest < fabsf(x)) : bits - (nearest > fabsf(x));
}

// A whole number as a T. As on the device, it saturates, and a NaN gives 0 (or the top bit, in 64 bits).
template <class T> __MC_BOTH T saturated(float whole) {
    constexpr bool is_signed = (T)-1 < 0;
    constexpr T highest = (T)(~0ull >> (64 - 8 * sizeof(T) + is_signed)), lowest = (T)~highest;
    if (whole != whole) return (T)(1ull << 63);
    return whole >= (float)highest ? highest : whole <= (float)lowest ? lowest : (T)whole;
}

// Unlike C's, these put -0 below +0.
__MC_BOTH float smaller(float a, float b) { return a == b ? float_of(bits_of(a) | bits_of(b)) : fminf(a, b); }
__MC_BOTH float larger(float a, float b) { return a == b ? float_of(bits_of(a) & bits_of(b)) : fmaxf(a, b); }
__MC_BOTH float clamped(float x) { return x > 1 ? 1 : x > 0 ? x : 0; }

}
