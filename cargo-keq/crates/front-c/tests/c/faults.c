/* A line with `//` is a function of one `long`. After the slashes come an input on which it returns,
 * one on which it stops on that line, and the start of how it stops. */
#define _GNU_SOURCE
#include <assert.h>
#include <ctype.h>
#include <limits.h>
#include <math.h>
#include <pthread.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct two { int first[2], second[2]; };
struct big { long at[4]; };
struct padded { char tag; int value; };
_Noreturn void halt(void);
void send_int(int), send_padded(struct padded);
extern int unsized[];
extern struct { int count, items[]; } flexible;
static jmp_buf place;
static int partial(long x) { if (x) return 1; }
static int *escaped(void) { int local = 1; return &local; }
static void clear(long **p) { **p = 0; }
static long *inside(struct big copy) { return copy.at; }
static long twice(long x) { return 2 * x; }
static int by_tens(const void *a, const void *b) { return *(long *)a / 10 - *(long *)b / 10; }
static int counting(const void *a, const void *b) { static int calls; return calls++; }
static int order(const char *a) { return strcmp(a, "m"); }

long sum(long x) { return (int)x + 1; } // 0 2147483647 Undefined(Overflow
long difference(long x) { return -2 - x; } // 0 9223372036854775807 Undefined(Overflow
long product(long x) { return (unsigned short)x * (unsigned short)x; } // 40000 65535 Undefined(Overflow
long negation(long x) { return -(int)x; } // 1 -2147483648 Undefined(Overflow
long increment(long x) { return ++x; } // 1 9223372036854775807 Undefined(Overflow
long folded_sum(long x) { return x ? INT_MAX + 1 : 0; } // 0 1 Undefined(Overflow
long absolute(long x) { return abs(x); } // -5 -2147483648 Undefined(Overflow
long builtin_absolute(long x) { return __builtin_abs(x); } // -5 -2147483648 Undefined(Overflow
__attribute__((no_sanitize("undefined"))) long unchecked(long x) { return (int)x + 1; } // 0 2147483647 Undefined(Overflow
long quotient(long x) { return 7 / x; } // 1 0 Undefined(DivisionByZero
long unsigned_remainder(long x) { return 7u % (unsigned)x; } // 1 0 Undefined(DivisionByZero
long folded_quotient(long x) { return x ? 1 / 0 + 1 : 0; } // 0 1 Undefined(DivisionByZero
long unused_quotient(long x) { if (x) (void)(1 % 0); return 0; } // 0 1 Undefined(DivisionByZero
long folded_least(long x) { if (x) return INT_MIN / -1; return 0; } // 0 1 Undefined(Overflow
long least_remainder(long x) { return INT_MIN % (int)x; } // 1 -1 Undefined(Overflow
long long_shift(long x) { return 1u << x; } // 31 32 Undefined(Shift
long negative_shift(long x) { return 8 >> (int)x; } // 0 -1 Undefined(Shift
long narrowed_right_shift(long x) { return 8 >> x; } // 1 4294967296 Undefined(Shift
long narrowed_left_shift(long x) { return 8u << x; } // 1 4294967296 Undefined(Shift
long into_sign(long x) { return 1 << x; } // 30 31 Undefined(Shift
long of_negative(long x) { return x << 1; } // 1 -1 Undefined(Shift
long folded_shift(long x) { if (x) return 1u << 32; return 0; } // 0 1 Undefined(Shift
long taken_arm(long x) { if (x) return x == 5 ? 1 << 32 : 7; return 0; } // 0 5 Undefined(Shift
long conversion(long x) { return (unsigned char)(x - 0.5); } // 256 257 Undefined(FloatToInteger
long leading_zeros(long x) { return __builtin_clzl(x); } // 1 0 Undefined(Precondition
long negative_length(long x) { char a[x]; return sizeof a; } // 0 -1 Undefined(Precondition
long assumed(long x) { __builtin_assume(x > 0); return x; } // 1 0 Undefined(Precondition
long unreachable(long x) { if (x) __builtin_unreachable(); return 0; } // 0 1 Undefined(Unreachable
long past_end(long x) { int a[2] = {0}, *p = a; return p[x]; } // 1 2 Undefined(OutOfBounds
long wrapped_index(long x) { int a[2] = {0}, *p = a; return p[x]; } // 1 4611686018427387904 Undefined(OutOfBounds
long inner_array(long x) { struct two t = {0}; return t.first[x]; } // 1 2 Undefined(OutOfBounds
long inner_write(long x) { struct two t; return t.second[x] = 1; } // 0 -1 Undefined(OutOfBounds
long inner_row(long x) { int a[2][2] = {0}; return a[0][x]; } // 1 2 Undefined(OutOfBounds
long inner_table(long x) { static const struct two t = {{1}}; return t.first[x]; } // 1 2 Undefined(OutOfBounds
long short_comparison(long x) { return !memcmp("a", "bcd", x); } // 2 3 Undefined(OutOfBounds
long short_haystack(long x) { return !memmem("ab", x, "a", 1); } // 3 4 Undefined(OutOfBounds
long class_table(long x) { return isalpha(x); } // -1 256 Undefined(OutOfBounds
long null(long x) { int v = 0, *p = x ? &v : NULL; return *p; } // 1 0 Undefined(Null
long misaligned(long x) { int a[2] = {0}, *p = (int *)((char *)a + x); return *p; } // 4 1 Undefined(Misaligned
long out_of_scope(long x) { long *p = &x; if (x) { long v = 1; p = &v; } return *p; } // 0 1 Undefined(Dangling
long next_round(long x) { long *p = &x, r = 0; for (int i = 0; i < x; i++) { long v = 1; r += *p; p = &v; } return r; } // 1 2 Undefined(Dangling
long ended_literal(long x) { long *p = &x; if (x) { p = &(long){1}; } return *p; } // 0 1 Undefined(Dangling
long ended_array(long x) { long *p = &x; if (x) { long a[x]; a[0] = 1; p = a; } return *p; } // 0 1 Undefined(Dangling
long after_label(long x) { long *p = &x; if (x) { again:; long v = x; p = &v; if (--x) goto again; *p = 1; } return *p; } // 0 2 Undefined(Dangling
long cleaned_up(long x) { long *q = &x; { __attribute__((cleanup(clear))) long *p = &(long){1}; if (x) q = p; } return *q; } // 0 1 Undefined(Dangling
long ended_copy(long x) { struct big b = {0}; return *(x ? inside(b) : b.at); } // 0 1 Undefined(Dangling
long returned_local(long x) { return x ? *escaped() : 0; } // 0 1 Undefined(Dangling
long after_free(long x) { char *p = calloc(1, 1); if (x) free(p); return *p; } // 0 1 Undefined(Dangling
long after_realloc(long x) { char *p = calloc(1, 1); if (x) realloc(p, 9); return *p; } // 0 1 Undefined(Dangling
long inner_free(long x) { free((char *)malloc(2) + x); return 0; } // 0 1 Undefined(InvalidFree
long literal(long x) { char a[] = "a", *p = x ? "a" : a; return *p = 1; } // 0 1 Undefined(WriteToConstant
long unset(long x) { int v; if (x) v = 1; return v + 1; } // 1 0 Undefined(Uninitialised
long unset_again(long x) { long r = 0; for (int i = 0; i < x; i++) { int v; if (!i) v = 1; r += v; } return r; } // 1 2 Undefined(Uninitialised
long unset_bypassed(long x) { long r = 0; for (int i = 0; i < x; i++) { if (i) goto use; long v = 1; use: r += v; } return r; } // 1 2 Undefined(Uninitialised
long unset_high(long x) { int v; memset(&v, 0, x); return (char)v; } // 4 1 Undefined(Uninitialised
long unset_argument(long x) { int v; if (x) v = 1; send_int(v); return 0; } // 1 0 Undefined(Uninitialised
long no_truth(long x) { union { char byte; _Bool flag; } u = {x}; return u.flag; } // 1 2 Undefined(InvalidValue
long no_result(long x) { partial(0); return partial(x) + 1; } // 1 0 Undefined(Uninitialised
long overlap(long x) { char a[8] = {0}; memcpy(a, a + x, 4); return 0; } // 4 3 Undefined(Overlap
long onto_itself(long x) { char a[8] = {0}; __builtin_memcpy(a, a + x, 4); return 0; } // 4 0 Undefined(Overlap

long asserting(long x) { assert(x < 3); return x; } // 0 3 Abort("fails `assert(x < 3)`
long exiting(long x) { if (x) exit(0); return 0; } // 0 1 Abort("calls `exit`
long trapping(long x) { if (x) __builtin_trap(); return 0; } // 0 1 Abort(
long halting(long x) { if (x) halt(); return 0; } // 0 1 Abort("calls `halt`

long assembly(long x) { if (x) __asm__("nop"); return 0; } // 0 1 Unsupported("inline assembly
long untaken_arm(long x) { if (x) return x == 5 ? 1 << 31 : 0; return 0; } // 0 1 Unsupported("a constant with undefined
long either_arm(long x) { if (x) return x == 5 ? 0x80000000u : 1 << 31; return 0; } // 0 5 Unsupported("a constant with undefined
long confused(long x) { return x ? ((long (*)(double))twice)(x) : twice(x); } // 0 1 Unsupported("a call to `twice`
long padding(long x) { struct padded p; if (x) memset(&p, 0, sizeof p); p.tag = p.value = 1; send_padded(p); return 0; } // 1 0 Unsupported("passing uninitialised
long extended(long x) { if (x) return x * 1.5L; return 0; } // 0 1 Unsupported("`long double`
long jumping(long x) { return x ? setjmp(place) : 0; } // 0 1 Unsupported("a call to `_setjmp`
long threads(long x) { return x ? pthread_self() : 0; } // 0 1 Unsupported("a call to `pthread_self`
long formatting(long x) { return x ? snprintf(NULL, 0, "%ld", x) : 0; } // 0 1 Unsupported("a call to `snprintf`
long labels(long x) { if (x) { void *to = &&end; goto *to; } end: return 0; } // 0 1 Unsupported("the address of a label
long unknown_size(long x) { return x ? unsized[1] : 0; } // 0 1 Unsupported("`unsized`, whose size
long unknown_tail(long x) { return x ? flexible.items[1] : 0; } // 0 1 Unsupported("`flexible`, whose size
long ties(long x) { long a[] = {x, 1}; qsort(a, 2, 8, by_tens); return 0; } // 10 2 Unsupported("`qsort` of different
long effects(long x) { if (x) qsort(&x, 1, 8, counting); return 0; } // 0 1 Unsupported("`qsort` with a comparator
long magnitude(long x) { char s[] = {x, 0}; return order(s) > 0 && strcmp(s, "m") == 1; } // 97 110 Unsupported(
long zeros(long x) { return signbit(fmin(0.0 * x, 0.0 * -x + x * x - 1)) + !fmax(0.0 * x, -0.0); } // -2 2 Unsupported(
