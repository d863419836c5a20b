#define _GNU_SOURCE
#include <math.h>
#include <stdint.h>
#include <string.h>

double cube_root(double x) { return cbrt(x); }
double remainder_of(double x, double y) { return fmod(x, y); }

double power(double x, double y) { return pow(x, y); }
double gamma_curve(double x) { return pow(x, 2.4); }
double octal(double x) { return pow(8, x); }
double octal_by_power(double x) { return power(8, x); }
double decibels(double x) { return pow(10, x / 20); }
double square(double x) { return pow(x, 2); }
double binary(int n) { return pow(2, n); }
double square_of_single(float x) { return pow(x, 2); }
double kibi(void) { return pow(2, 10); }
float folded(float x) { return x * log10f(0.75f); }

double lower(double a, double b) { return fmin(a, b); }
double rectified(double x) { return fmax(x, 0); }

int over_limit(float bias) { return fmaf(0x1.ff8p0f, 0x1.e3p0f, bias) >= 0x1.00c9c2p2f; }

double twice(double x) { return scalbln(x, 1); }
double scaled(double x, int n) { return ldexp(x, n); }

static uint32_t bits(float x)
{
    uint32_t word;

    memcpy(&word, &x, sizeof word);
    return word;
}

uint32_t bits_of_sum(float a, float b) { return bits(a + b); }
uint32_t bits_of_square(float a) { return bits(a * a + a); }
double reflected(double a, double b) { return copysign(sqrt(a * a + b * b), a) + a; }

double raised(double x, unsigned n) { return n ? x * raised(x, n - 1) : 1; }
