#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

_Noreturn void fatal(int code);

int exits(int x) { if (x > 9) exit(x); return x; }
int exits_at_once(int x) { if (x > 9) _exit(x); return x; }
int aborts(int x) { if (x > 9) abort(); return x; }
int gives_up(int x) { if (x > 9) fatal(3); return x; }
int complains(int x) { if (x > 9) errx(x, "too high"); return x; }

int explains(int x) {
    if (x > 9) {
        fprintf(stderr, "%d is too high\n", x);
        abort();
    }
    return x;
}

static unsigned walk(unsigned n) {
    if (n == 0) exit(2);
    return walk(n / 2) ^ walk(n / 3);
}

unsigned walks(unsigned n) { return walk(n); }
