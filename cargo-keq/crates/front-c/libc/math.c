/* The parts of <math.h> that are not single operators. */

int __keq_unknown_errno_of_math(int old, unsigned function, double a, double b);

/* These stand in when the program reads `errno`. */
#define WITH_ERRNO(type, name, parameters, a, b, ...)                                              \
    MENTION(type, name, parameters)                                                                \
    type __keq_raw_##name parameters;                                                              \
    type __keq_errno_##name parameters                                                             \
    {                                                                                              \
        __keq_errno = __keq_unknown_errno_of_math(__keq_errno, __COUNTER__, a, b);                 \
        return __keq_raw_##name(__VA_ARGS__);                                                      \
    }
#define UNARY(name)                                                                                \
    WITH_ERRNO(double, name, (double x), x, 0, x) WITH_ERRNO(float, name##f, (float x), x, 0, x)
#define BINARY(name)                                                                               \
    WITH_ERRNO(double, name, (double x, double y), x, y, x, y)                                     \
    WITH_ERRNO(float, name##f, (float x, float y), x, y, x, y)
#define SCALING(name, type)                                                                        \
    WITH_ERRNO(double, name, (double x, type n), x, n, x, n)                                       \
    WITH_ERRNO(float, name##f, (float x, type n), x, n, x, n)

UNARY(acos) UNARY(acosh) UNARY(asin) UNARY(asinh) UNARY(atan) UNARY(atanh) UNARY(cbrt) UNARY(cos)
UNARY(cosh) UNARY(erf) UNARY(erfc) UNARY(exp) UNARY(exp10) UNARY(exp2) UNARY(expm1) UNARY(log)
UNARY(log10) UNARY(log1p) UNARY(log2) UNARY(logb) UNARY(sin) UNARY(sinh) UNARY(tan) UNARY(tanh)
UNARY(tgamma) BINARY(atan2) BINARY(fdim) BINARY(fmod) BINARY(hypot) BINARY(nextafter) BINARY(pow)
BINARY(remainder) SCALING(ldexp, int) SCALING(scalbn, int) SCALING(scalbln, long)

/* Rust's runtime brings its own copies of these, which set no `errno`, and the linker picks either. */
#define EITHER_COPY(type, name, parameters, may_fail, a, b, ...)                                   \
    type __keq_raw_##name parameters;                                                              \
    type __keq_linked_##name parameters                                                            \
    {                                                                                              \
        if (may_fail)                                                                              \
            __keq_errno = __keq_unknown_errno_of_math(__keq_errno, __COUNTER__, a, b);             \
        return __keq_raw_##name(__VA_ARGS__);                                                      \
    }
#define COPIED(type, f)                                                                            \
    EITHER_COPY(type, sqrt##f, (type x), x < 0, x, 0, x)                                           \
    EITHER_COPY(type, fdim##f, (type x, type y), 1, x, y, x, y)                                    \
    EITHER_COPY(type, fmod##f, (type x, type y), 1, x, y, x, y)
COPIED(double, ) COPIED(float, f)

/* For Rust's float methods, whose calls an optimiser may move or drop. */
#define MAY_SET_ERRNO(type, width)                                                                 \
    void __keq_may_set_errno_##width(type x)                                                       \
    {                                                                                              \
        __keq_errno = __keq_unknown_errno_of_math(__keq_errno, __COUNTER__, x, 0);                 \
    }
MAY_SET_ERRNO(double, 64) MAY_SET_ERRNO(float, 32)

/* `f` is the suffix of the functions on `type`, which has the bits of the unsigned `word`. */
#define EXACT(type, f, word, fraction_bits, bias)                                                  \
    MENTION(type, sqrt##f, (type)) MENTION(type, fabs##f, (type)) MENTION(type, floor##f, (type))  \
    MENTION(type, ceil##f, (type)) MENTION(type, trunc##f, (type)) MENTION(type, round##f, (type)) \
    MENTION(type, rint##f, (type)) MENTION(type, nearbyint##f, (type))                             \
    MENTION(type, fmin##f, (type, type)) MENTION(type, fmax##f, (type, type))                      \
    MENTION(type, copysign##f, (type, type)) MENTION(type, fma##f, (type, type, type))             \
    type __keq_raw_sqrt##f(type), __keq_raw_round##f(type), __keq_raw_rint##f(type);               \
    type __keq_raw_trunc##f(type);                                                                 \
                                                                                                   \
    type __keq_errno_sqrt##f(type x)                                                               \
    {                                                                                              \
        if (x < 0)                                                                                 \
            __keq_errno = EDOM;                                                                    \
        return __keq_raw_sqrt##f(x);                                                               \
    }                                                                                              \
                                                                                                   \
    static long to_long##f(type whole)                                                             \
    {                                                                                              \
        if (!(whole >= -0x1p63f && whole < 0x1p63f))                                               \
            __keq_unsupported("rounding to a `long` that cannot hold the result");                 \
        return whole;                                                                              \
    }                                                                                              \
                                                                                                   \
    long lround##f(type x) { return to_long##f(__keq_raw_round##f(x)); }                           \
    long llround##f(type x) { return to_long##f(__keq_raw_round##f(x)); }                          \
    long lrint##f(type x) { return to_long##f(__keq_raw_rint##f(x)); }                             \
    long llrint##f(type x) { return to_long##f(__keq_raw_rint##f(x)); }                            \
                                                                                                   \
    type modf##f(type x, type *whole)                                                              \
    {                                                                                              \
        *whole = __keq_raw_trunc##f(x);                                                            \
        return __builtin_copysign##f(__builtin_isinf(x) ? 0 : x - *whole, x);                      \
    }                                                                                              \
                                                                                                   \
    type frexp##f(type x, int *exponent)                                                           \
    {                                                                                              \
        const word field = (word)(2 * bias + 1) << fraction_bits;                                  \
        union { type number; word bits; } parts = {x};                                             \
                                                                                                   \
        *exponent = 0;                                                                             \
        if (x == 0 || (parts.bits & field) == field)                                               \
            return x;                                                                              \
        if ((parts.bits & field) == 0) {                                                           \
            parts.number *= 0x1p64f;                                                               \
            *exponent = -64;                                                                       \
        }                                                                                          \
        *exponent += (int)((parts.bits & field) >> fraction_bits) - (bias - 1);                    \
        parts.bits = (parts.bits & ~field) | (word)(bias - 1) << fraction_bits;                    \
        return parts.number;                                                                       \
    }                                                                                              \
                                                                                                   \
    int __fpclassify##f(type x) { return __builtin_fpclassify(0, 1, 4, 3, 2, x); }                 \
    int isnan##f(type x) { return x != x; }                                                        \
    int __isnan##f(type x) { return x != x; }                                                      \
    int isinf##f(type x) { return __builtin_isinf_sign(x); }                                       \
    int __isinf##f(type x) { return __builtin_isinf_sign(x); }                                     \
    int finite##f(type x) { return __builtin_isfinite(x); }                                        \
    int __finite##f(type x) { return __builtin_isfinite(x); }

EXACT(double, , unsigned long, 52, 1023)
EXACT(float, f, unsigned, 23, 127)
