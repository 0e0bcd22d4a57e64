// Conversions to and from a 16-bit float, and the ways to build and split a pair. See `define.h` for the macros.

__MC_BOTH unsigned short MC_NAME(__, _as_ushort)(MC_ONE a) { return a.__x; }
__MC_BOTH short MC_NAME(__, _as_short)(MC_ONE a) { return (short)a.__x; }
__MC_BOTH MC_ONE MC_NAME(__ushort_as_, )(unsigned short bits) { return MC_ONE(MC_ONE_RAW{bits}); }
__MC_BOTH MC_ONE MC_NAME(__short_as_, )(short bits) { return MC_NAME(__ushort_as_, )(bits); }

__MC_BOTH float MC_NAME(__, 2float)(MC_ONE a) { return a; }
__MC_BOTH MC_ONE MC_NAME(__float2, )(float x) { return x; }
__MC_BOTH MC_ONE MC_NAME(__double2, )(double x) { return x; }

#define MC_DIRECTED(prefix, T, mode, direction)                                                  \
    __MC_BOTH MC_ONE MC_NAME(prefix, mode)(T x) {                                                \
        float odd = __mc_narrow_float::to_odd(x);                                                \
        return MC_NAME(__ushort_as_, )(__mc_narrow_float::directed<MC_FORMAT>(odd, direction));  \
    }
#define MC_FROM(prefix, T)                                   \
    __MC_BOTH MC_ONE MC_NAME(prefix, _rn)(T x) { return x; } \
    MC_DIRECTED(prefix, T, _rz, 0) MC_DIRECTED(prefix, T, _ru, 1) MC_DIRECTED(prefix, T, _rd, -1)
#define MC_TO(suffix, T, whole) \
    __MC_BOTH T MC_NAME(__, suffix)(MC_ONE a) { return __mc_narrow_float::saturated<T>(whole((float)a)); }
#define MC_INTEGER(name, T)                                        \
    MC_FROM(__##name##2, T)                                        \
    MC_TO(2##name##_rn, T, rintf) MC_TO(2##name##_rz, T, truncf)   \
    MC_TO(2##name##_ru, T, ceilf) MC_TO(2##name##_rd, T, floorf)
MC_FROM(__float2, float)
MC_INTEGER(short, short)
MC_INTEGER(ushort, unsigned short)
MC_INTEGER(int, int)
MC_INTEGER(uint, unsigned)
MC_INTEGER(ll, long long)
MC_INTEGER(ull, unsigned long long)
MC_TO(2char_rz, signed char, truncf)
MC_TO(2uchar_rz, unsigned char, truncf)
#undef MC_INTEGER
#undef MC_TO
#undef MC_FROM
#undef MC_DIRECTED

__MC_BOTH MC_TWO MC_NAME(make_, 2)(MC_ONE low, MC_ONE high) { return MC_TWO(low, high); }
__MC_BOTH MC_TWO MC_NAME(__halves2, 2)(MC_ONE low, MC_ONE high) { return MC_TWO(low, high); }
__MC_BOTH MC_TWO MC_NAME(__floats2, 2_rn)(float low, float high) { return MC_TWO(low, high); }
__MC_BOTH MC_TWO MC_NAME(__float2, 2_rn)(float x) { return MC_TWO(x, x); }
__MC_BOTH MC_TWO MC_NAME(__float22, 2_rn)(float2 a) { return MC_TWO(a.x, a.y); }
__MC_BOTH float2 MC_NAME(__, 22float2)(MC_TWO a) { return make_float2(a.x, a.y); }
__MC_BOTH float __low2float(MC_TWO a) { return a.x; }
__MC_BOTH float __high2float(MC_TWO a) { return a.y; }
__MC_BOTH MC_ONE MC_NAME(__low2, )(MC_TWO a) { return a.x; }
__MC_BOTH MC_ONE MC_NAME(__high2, )(MC_TWO a) { return a.y; }
__MC_BOTH MC_TWO MC_NAME(__low2, 2)(MC_TWO a) { return MC_TWO(a.x, a.x); }
__MC_BOTH MC_TWO MC_NAME(__high2, 2)(MC_TWO a) { return MC_TWO(a.y, a.y); }
__MC_BOTH MC_TWO MC_NAME(__lows2, 2)(MC_TWO a, MC_TWO b) { return MC_TWO(a.x, b.x); }
__MC_BOTH MC_TWO MC_NAME(__highs2, 2)(MC_TWO a, MC_TWO b) { return MC_TWO(a.y, b.y); }
__MC_BOTH MC_TWO __lowhigh2highlow(MC_TWO a) { return MC_TWO(a.y, a.x); }
