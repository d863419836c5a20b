/* Entries for the tests of replay. The first argument is an `int`, the second a pointer. */
#include <assert.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define ENTRY(name) \
    static long name##_body(int n, char *p); \
    void name(void *const *arguments, long *result) { \
        *result = name##_body(*(int *)arguments[0], *(char **)arguments[1]); \
    } \
    static long name##_body(int n, char *p)

static int hidden = 5;
extern int elsewhere;
int exported = 1, *pointer_to_exported = &exported;
extern int device(int, char *);
extern double mix(double, long, float, const char *);
extern _Noreturn void fatal(void);

/* The C library has one of these too. */
int atoi(const char *text) { return 77; }

inline int twice(int n) { return 2 * n; }

static int *leak(void) {
    int local = 1, *volatile address = &local;
    return address;
}

static int unfinished(int n) {
    if (n) return 1;
}

static long recurse(long n) { return recurse(n + 1) + 1; }

ENTRY(advance) { p[0] = 9; return (long)(p + n); }
ENTRY(residue) { return (long)p % 64; }
ENTRY(chatter) { return puts("noise") >= 0 && fflush(stdout) == 0 && getchar() == EOF; }
ENTRY(own_atoi) { return atoi("1"); }
ENTRY(own_inline) { return twice(n); }
ENTRY(allocates) { char **node = malloc(16); node[0] = "yes"; node[1] = (char *)(long)n; return (long)(node + 1); }
ENTRY(globals) { static int calls; return ++hidden * 10000 + ++elsewhere * 100 + ++calls; }
ENTRY(external) { return device(n, p) + 100 * device(0, NULL); }
ENTRY(removes) { return remove("side.so"); }
ENTRY(floats) { return (long)mix(0.0, n, 2.5f, p); }
ENTRY(gives_up) { fatal(); }
ENTRY(asserts) { assert(n > 0); return 0; }
ENTRY(exits) { exit(0); }
ENTRY(spins) { for (;;) {} }
ENTRY(recurses) { return recurse(0); }
ENTRY(adds) { return n + 1; }
ENTRY(shifts) { return 1u << n; }
ENTRY(divides) { return 1 / n; }
ENTRY(converts) { return (char)(double)n; }
ENTRY(reads_byte) { return p[n]; }
ENTRY(reads_word) { int word; memcpy(&word, p + n, 4); return word; }
ENTRY(reads_aligned) { return *(int *)(p + n); }
ENTRY(reads_local) { char local[4] = {0}, *start = local; return start[n]; }
ENTRY(reads_null) { return *(int *)(long)n; }
ENTRY(reads_freed) { char *heap = calloc(1, 1); free(heap); return *heap; }
ENTRY(reads_returned) { return *leak(); }
ENTRY(frees_twice) { char *heap = malloc(1); free(heap); free(heap); return 0; }
ENTRY(overlaps) { memcpy(p + 1, p, n); return 0; }
ENTRY(writes_literal) { *(char *)"text" = 0; return 0; }
ENTRY(returns_unset) { int unset; if (n) unset = 1; return unset; }
ENTRY(falls_off) { return unfinished(n); }
