#include <arpa/inet.h>
#include <errno.h>
#include <math.h>
#include <setjmp.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

int order(const uint8_t a[2], const uint8_t b[2]) { return memcmp(a, b, 2); }

int precedes(const uint8_t a[2], const uint8_t b[2]) { return order(a, b) < 0; }

long after_colon(const char *text)
{
    const char *colon = strchr(text, ':');

    return colon ? (long)strlen(colon + 1) : -1;
}

int leading_number(const char *text) { return atoi(text); }

static int ascending(const void *a, const void *b) { return *(const uint8_t *)a - *(const uint8_t *)b; }

uint8_t median(uint8_t a, uint8_t b, uint8_t c)
{
    uint8_t values[] = {a, b, c};

    qsort(values, 3, 1, ascending);
    return values[1];
}

uint32_t to_wire(uint32_t value) { return htonl(value); }

int has_no_root(double x)
{
    errno = 0;
    sqrt(x);
    return errno == EDOM;
}

int has_no_root_or_had_none(double x)
{
    sqrt(x);
    return errno == EDOM;
}

double wave(double x) { return fabs(sin(x)); }

int guarded(int x)
{
    jmp_buf place;

    return x == 3 ? setjmp(place) : x;
}
