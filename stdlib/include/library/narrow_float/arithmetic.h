// Arithmetic and comparisons on 16-bit floats. See `define.h` for the macros.
//
// A float has more than twice their precision, so rounding its sum, product or quotient again is still correct.

// `one` on numbers, and `two` on pairs. `value` sees the operands as the floats `x` and `y`.
#define MC_BINARY(one, two, value)             \
    __MC_BOTH MC_ONE one(MC_ONE a, MC_ONE b) { \
        float x = a, y = b;                    \
        return value;                          \
    }                                          \
    __MC_BOTH MC_TWO two(MC_TWO a, MC_TWO b) { return MC_TWO(one(a.x, b.x), one(a.y, b.y)); }
#define MC_ASSIGNMENT(T, op) __MC_BOTH T &operator op##=(T &a, const T &b) { return a = a op b; }
#define MC_OPERATOR(op) MC_BINARY(operator op, operator op, x op y)
#define MC_ARITHMETIC(name, op)                     \
    MC_BINARY(name, name##2, x op y)                \
    MC_BINARY(name##_rn, name##2_rn, x op y)        \
    MC_BINARY(name##_sat, name##2_sat, __mc_narrow_float::clamped(x op y))
MC_ARITHMETIC(__hadd, +)
MC_ARITHMETIC(__hsub, -)
MC_ARITHMETIC(__hmul, *)
MC_BINARY(__hdiv, __h2div, x / y)
MC_BINARY(__hmin, __hmin2, __mc_narrow_float::smaller(x, y))
MC_BINARY(__hmax, __hmax2, __mc_narrow_float::larger(x, y))
MC_BINARY(__hmin_nan, __hmin2_nan, x != x || y != y ? x + y : __mc_narrow_float::smaller(x, y))
MC_BINARY(__hmax_nan, __hmax2_nan, x != x || y != y ? x + y : __mc_narrow_float::larger(x, y))

#define MC_FUSED(one, two, value)                                                       \
    __MC_BOTH MC_ONE one(MC_ONE a, MC_ONE b, MC_ONE c) {                                \
        float x = __mc_narrow_float::sum_to_odd((double)(float)a * (float)b, (float)c); \
        return value;                                                                   \
    }                                                                                   \
    __MC_BOTH MC_TWO two(MC_TWO a, MC_TWO b, MC_TWO c) { return MC_TWO(one(a.x, b.x, c.x), one(a.y, b.y, c.y)); }
MC_FUSED(__hfma, __hfma2, x)
MC_FUSED(__hfma_sat, __hfma2_sat, __mc_narrow_float::clamped(x))
MC_FUSED(__hfma_relu, __hfma2_relu, x <= 0 ? 0 : x)

__MC_BOTH MC_ONE __hneg(MC_ONE a) { return MC_NAME(__ushort_as_, )(a.__x ^ __mc_narrow_float::sign_bit); }
__MC_BOTH MC_ONE __habs(MC_ONE a) { return MC_NAME(__ushort_as_, )(a.__x & ~__mc_narrow_float::sign_bit); }
__MC_BOTH MC_TWO __hneg2(MC_TWO a) { return MC_TWO(__hneg(a.x), __hneg(a.y)); }
__MC_BOTH MC_TWO __habs2(MC_TWO a) { return MC_TWO(__habs(a.x), __habs(a.y)); }

// `a * b + c` on complex numbers.
__MC_BOTH MC_TWO __hcmadd(MC_TWO a, MC_TWO b, MC_TWO c) {
    return MC_TWO(__hfma(__hneg(a.y), b.y, __hfma(a.x, b.x, c.x)), __hfma(a.y, b.x, __hfma(a.x, b.y, c.y)));
}

__MC_BOTH bool __hisnan(MC_ONE a) { return (float)a != (float)a; }
__MC_BOTH MC_TWO __hisnan2(MC_TWO a) { return MC_TWO((float)__hisnan(a.x), (float)__hisnan(a.y)); }
__MC_BOTH int __hisinf(MC_ONE a) { return ((float)a == INFINITY) - ((float)a == -INFINITY); }

// On pairs, a comparison gives 1.0 or 0.0 for each half, a mask of each half, or (`__hb`) whether both hold.
#define MC_COMPARISON(name, holds)                                                                                  \
    __MC_BOTH bool __h##name(MC_ONE a, MC_ONE b) {                                                                  \
        float x = a, y = b;                                                                                         \
        return holds;                                                                                               \
    }                                                                                                               \
    __MC_BOTH bool __hb##name##2(MC_TWO a, MC_TWO b) { return __h##name(a.x, b.x) & __h##name(a.y, b.y); }          \
    __MC_BOTH MC_TWO __h##name##2(MC_TWO a, MC_TWO b) {                                                             \
        return MC_TWO((float)__h##name(a.x, b.x), (float)__h##name(a.y, b.y));                                      \
    }                                                                                                               \
    __MC_BOTH unsigned __h##name##2_mask(MC_TWO a, MC_TWO b) {                                                      \
        return __h##name(a.x, b.x) * 0xffffu | __h##name(a.y, b.y) * 0xffff0000u;                                   \
    }
// The `u` forms also hold if an operand is a NaN.
#define MC_COMPARISONS(name, holds) MC_COMPARISON(name, holds) MC_COMPARISON(name##u, (holds) | (x != x) | (y != y))
MC_COMPARISONS(eq, x == y)
MC_COMPARISONS(ne, (x < y) | (x > y))
MC_COMPARISONS(lt, x < y)
MC_COMPARISONS(le, x <= y)
MC_COMPARISONS(gt, x > y)
MC_COMPARISONS(ge, x >= y)

#define MC_RELATION(op, name)                                                      \
    __MC_BOTH bool operator op(MC_ONE a, MC_ONE b) { return __h##name(a, b); }     \
    __MC_BOTH bool operator op(MC_TWO a, MC_TWO b) { return __hb##name##2(a, b); }
#define MC_STEP(T, op, sign, one)                        \
    __MC_BOTH T &operator op(T &a) { return a = a sign one; } \
    __MC_BOTH T operator op(T &a, int) {                 \
        T before = a;                                    \
        op a;                                            \
        return before;                                   \
    }
#define MC_UPDATES(T, negate, one)                                                            \
    MC_ASSIGNMENT(T, +) MC_ASSIGNMENT(T, -) MC_ASSIGNMENT(T, *) MC_ASSIGNMENT(T, /)           \
    MC_STEP(T, ++, +, one) MC_STEP(T, --, -, one)                                             \
    __MC_BOTH T operator+(T a) { return a; }                                                  \
    __MC_BOTH T operator-(T a) { return negate(a); }

#ifndef MC_NO_OPERATORS
MC_OPERATOR(+)
MC_OPERATOR(-)
MC_OPERATOR(*)
MC_OPERATOR(/)
MC_RELATION(==, eq)
MC_RELATION(!=, neu)
MC_RELATION(<, lt)
MC_RELATION(<=, le)
MC_RELATION(>, gt)
MC_RELATION(>=, ge)
MC_UPDATES(MC_ONE, __hneg, MC_ONE(1.0f))
MC_UPDATES(MC_TWO, __hneg2, MC_TWO(1.0f, 1.0f))
#endif

#undef MC_NO_OPERATORS
#undef MC_UPDATES
#undef MC_STEP
#undef MC_RELATION
#undef MC_COMPARISONS
#undef MC_COMPARISON
#undef MC_FUSED
#undef MC_ARITHMETIC
#undef MC_OPERATOR
#undef MC_ASSIGNMENT
#undef MC_BINARY
