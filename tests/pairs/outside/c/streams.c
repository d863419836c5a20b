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

unsigned retries;

int drains(int n) {
    for (int i = 0; i < n; i++)
        if (next() < 0) {
            fputs("failed\n", stderr);
            return -1;
        }
    return 0;
}

int drains_and_counts(int n) {
    for (int i = 0; i < n; i++) {
        if (next() < 0) return -1;
        if (i == 1000000) retries++;
    }
    return 0;
}
