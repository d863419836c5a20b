/* This file does not name `errno`, since what these functions leave in it is not known. */

#define _GNU_SOURCE
#include <math.h>

#include "case.h"

CASE(scaling)
{
    u64 h = 0;
    double x = as_double(a);
    float y = as_float(a >> 16);

    for (int n = -2; n <= 2; n++) {
        SEE(bits(ldexp(x, 1023 + n))), SEE(bits(ldexp(x, -1022 + n))), SEE(bits(scalbn(x, (short)b)));
        SEE(bits(ldexpf(y, 127 + n))), SEE(bits(ldexpf(y, -126 + n))), SEE(bits(scalblnf(y, b)));
    }
    return mix(h, bits(scalbln(x, b)));
}

CASE(inexact)
{
    u64 h = 0;
    double x = (short)a / 64.0, y = (signed char)b / 8.0;

    SEE(bits(sin(x))), SEE(bits(cbrt(x))), SEE(bits(pow(x, y))), SEE(bits(fmod(x, y)));
    SEE(bits(log10f(x))), SEE(bits(atan2f(x, y)));
    return h;
}

CASE(signalling_nans)
{
    double x = as_double(a | 0x7ffull << 52);
    float y = as_float(a | 0xffu << 23);

    return mix(mix(bits(fmin(x, 1)), bits(fmax(1, x))), mix(bits(fminf(1, y)), bits(fmaxf(y, 1))));
}
