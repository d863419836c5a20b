#include <stdio.h>

int next(void);

int warns(int x) {
    if (x < 0) fprintf(stderr, "%s: %d\n", "negative", x);
    int first = next();
    return first ^ next() / 2;
}

int prints(int x) { printf("%d\n", x); return x; }
int counts(int x) { return printf("%d\n", x); }
int stores(int x) { printf("ab%n", &x); return x; }
