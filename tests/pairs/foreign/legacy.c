#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

int is_yes(const char *s) { return strcmp(s, "yes") == 0; }
int is_letter(unsigned char c) { return isalpha(c) != 0; }

unsigned boxed(unsigned n) {
    unsigned *p = malloc(sizeof *p);
    *p = n;
    n = *p + 1;
    free(p);
    return n;
}

int checked(int n) {
    if (n < 0) exit(1);
    return n;
}

unsigned scramble(unsigned n) { return n * 31 ^ n >> 3; }
unsigned scramble_twice(unsigned n) { return scramble(scramble(n)); }

unsigned calls;
unsigned counted(void) { return calls++; }

void notify(int code);
void report(int code) { notify(code); }

static const unsigned char days[4] = {31, 28, 31, 30};
unsigned char days_in(unsigned month) { return days[month % 4]; }

double logarithm(double x) { return log(x); }

#define DAYS(table) \
    static const unsigned char table[4] = {31, 28, 31, 30}; \
    unsigned char table##_in(unsigned month) { return table[month % 4]; }
DAYS(days_a)
DAYS(days_b)
DAYS(days_c)
DAYS(days_e)
