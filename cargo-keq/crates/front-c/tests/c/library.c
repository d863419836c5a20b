#define _GNU_SOURCE
#include <arpa/inet.h>
#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "case.h"

/* A string of up to 7 characters of the alphabet. */
#define TEXT(name, seed, alphabet)                                                                 \
    char name[32] = {0};                                                                           \
    for (u64 i = 0, n = mix(seed, 1) >> 61; i < n; i++)                                            \
    name[i] = alphabet[(mix(seed, i + 2) >> 32) % (sizeof alphabet - 1)]
#define TEXTS                                                                                      \
    u64 h = 0, n = (a ^ b) % 9;                                                                    \
    TEXT(s, a, "aab\xe9" "A,");                                                                    \
    TEXT(t, b, "aab\xe9" "A,");                                                                    \
    t[b % 2 ? 7 : 2] = 0

#define SEE_SIGN(order) (SEE((order) < 0), SEE((order) == 0))
#define SEE_BYTES(array) for (size_t i = 0; i < sizeof array; i++) SEE(array[i])

static u64 place(const void *found, const void *start) { return found ? (char *)found - (char *)start : -1; }

CASE(character_classes)
{
    u64 h = 0;
    int c = (a + 128) % 384 - 128;

#define BOTH(f) SEE(f(c)), SEE((f)(c))
    BOTH(isalnum), BOTH(isalpha), BOTH(isblank), BOTH(iscntrl), BOTH(isdigit), BOTH(isgraph);
    BOTH(islower), BOTH(isprint), BOTH(ispunct), BOTH(isspace), BOTH(isupper), BOTH(isxdigit);
    BOTH(tolower), BOTH(toupper), BOTH(isascii), BOTH(toascii), SEE(tolower(b)), SEE(toupper(b));
    return h;
}

CASE(character_tables)
{
    u64 h = 0;

    for (int c = -128; c < 256 && a == 0; c++)
        SEE((*__ctype_b_loc())[c]), SEE((*__ctype_tolower_loc())[c]), SEE((*__ctype_toupper_loc())[c]);
    return h;
}

CASE(searching)
{
    TEXTS;
    SEE(strlen(s)), SEE(strnlen(s, n)), SEE(strspn(s, t)), SEE(strcspn(s, t));
    SEE(place(strchr(s, *t), s)), SEE(place(strrchr(s, *t), s)), SEE(place(strchrnul(s, *t), s));
    SEE(place(index(s, *t + 256), s)), SEE(place(rindex(s, *t), s)), SEE(place(strpbrk(s, t), s));
    SEE(place(strstr(s, t), s)), SEE(place(memchr(s, *t, n), s)), SEE(place(memrchr(s, *t, n), s));
    SEE(place(memmem(s, n, t, b % 3), s)), SEE(place(strcasestr(s, t), s)), SEE(place(rawmemchr(s, 0), s));
    return h;
}

CASE(comparing)
{
    TEXTS;
    SEE_SIGN(strcmp(s, t)), SEE_SIGN(strncmp(s, t, n)), SEE_SIGN(strcoll(s, t));
    SEE_SIGN(strcasecmp(s, t)), SEE_SIGN(strncasecmp(s, t, n)), SEE_SIGN(memcmp(s, t, n));
    SEE(bcmp(s, t, n) != 0);
    return h;
}

CASE(copying)
{
    TEXTS;
    char out[24];

#define TRY(call) memset(out, '#', sizeof out), out[3] = 0, SEE(place(call, out)); SEE_BYTES(out)
    TRY(strcpy(out, s));
    TRY(stpcpy(out, s));
    TRY(strncpy(out, s, n));
    TRY(stpncpy(out, s, n));
    TRY(strcat(out, s));
    TRY(strncat(out, s, n));
    TRY(mempcpy(out, s, n));
    TRY(memccpy(out, s, *t, n));
    TRY(memmove(out + 1, out + 2, n));
    TRY((bcopy(s, out, n), bzero(out + 4, n), explicit_bzero(out + 20, 2), out));
    return h;
}

CASE(splitting)
{
    TEXTS;
    char *copy = strdup(s), *rest = copy, *token;

    while ((token = strsep(&rest, t)))
        SEE(place(token, copy)), SEE(strlen(token));
    free(copy);
    copy = strndup(s, n);
    for (token = strtok_r(copy, t, &rest); token; token = strtok_r(NULL, t, &rest))
        SEE(place(token, copy)), SEE(strlen(token));
    free(copy);
    return h;
}

static u64 parse_all(const char *s, int base)
{
    u64 h = 0;
    char *end = NULL;

#define PARSE(f) errno = 0, SEE(f(s, &end, base)), SEE(place(end, s)), SEE(errno)
    PARSE(strtol), PARSE(strtoul), PARSE(strtoll), PARSE(strtoull), PARSE(strtoimax), PARSE(strtoumax);
    SEE(atoi(s)), SEE(atol(s)), SEE(atoll(s));
    return h;
}

CASE(short_numbers)
{
    static const int bases[] = {0, 0, 2, 8, 10, 16, 16, 36, 1, 37};
    static const char *const starts[] = {"", "", " -", "+", "0x", "-0X", "\t0"};
    TEXT(digits, a, "0019fxZ -");
    char s[32];

    return parse_all(strcat(strcpy(s, starts[mix(a, b) % 7]), digits), bases[b % 10]);
}

CASE(numbers_at_the_limits)
{
    char s[2][32] = {"-922337203685477580", "-1844674407370955161"}, *chosen = s[b % 2];

    chosen[strlen(chosen)] = '0' + a % 10;
    return parse_all(chosen + b / 2 % 2, 10);
}

CASE(heap)
{
    u64 h = 0, n = a % 9 + 1, m = b % 9 + 1;
    unsigned char *bytes = calloc(n, 2), *aligned = aligned_alloc(64, 64);

    bytes[0] = a;
    bytes = reallocarray(bytes, m, 2);
    SEE(bytes[0]), SEE(bytes[2 * (n < m ? n : m) - 1]), SEE((uintptr_t)aligned % 64);
    SEE(!realloc(bytes, 0)), SEE(!calloc(a | 1ul << 40, b | 1ul << 40)), SEE(!malloc(a | 1ul << 63));
    free(aligned), free(NULL), free(realloc(NULL, n));
    return h;
}

CASE(arithmetic)
{
    u64 h = 0;
    int x = (int)a / 2, y = (short)b | 2;

    SEE(abs(x)), SEE(labs((long)a / 2)), SEE(llabs(x)), SEE(imaxabs(y)), SEE(ffs(a)), SEE(ffsl(a)), SEE(ffsll(b));
    SEE(div(x, y).quot), SEE(div(x, y).rem), SEE(ldiv(x, y).rem), SEE(lldiv(x, y).quot), SEE(imaxdiv(x, y).rem);
    SEE((htonl)(a)), SEE((ntohl)(b)), SEE((htons)(a)), SEE(ntohs(b));
    return h;
}

static int by_value(const void *left, const void *right)
{
    short a = *(const short *)left, b = *(const short *)right;

    return a - b;
}

CASE(sorting)
{
    static const short sorted[] = {-3, 0, 1, 2, 127, 255};
    short values[6], key = a;
    u64 h = 0;

    for (int i = 0; i < 6; i++)
        values[i] = mix(a, i) >> 61;
    qsort(values, b % 7, sizeof *values, by_value);
    SEE(place(bsearch(&key, sorted, b % 7, sizeof key, by_value), sorted));
    for (int i = 0; i < 6; i++)
        SEE(values[i]);
    return h;
}

#define EXACT_MATH(type, f, x, y)                                                                  \
    u64 h = 0;                                                                                     \
    type whole;                                                                                    \
    int exponent;                                                                                  \
                                                                                                   \
    errno = 0, SEE(bits(sqrt##f(x))), SEE(errno), SEE(bits(fabs##f(x)));                           \
    SEE(bits(floor##f(x))), SEE(bits(ceil##f(x))), SEE(bits(trunc##f(x))), SEE(bits(round##f(x))); \
    SEE(bits(rint##f(x))), SEE(bits(nearbyint##f(x))), SEE(bits(copysign##f(x, y)));               \
    SEE(bits(fma##f(x, y, x))), SEE(bits(modf##f(x, &whole))), SEE(bits(whole));                   \
    SEE(bits(frexp##f(x, &exponent))), SEE(exponent), SEE(fpclassify(x)), SEE(isinf(x));           \
    if (x != 0 && x == x)                                                                          \
        SEE(bits(fmin##f(x, y * 1))), SEE(bits(fmax##f(y * 1, x)));                                \
    if (fabs(x) < 1e18)                                                                            \
        SEE(lround##f(x)), SEE(llround##f(x)), SEE(lrint##f(x)), SEE(llrint##f(x));                \
    return h

static u64 on_doubles(double x, double y) { EXACT_MATH(double, , x, y); }
static u64 on_floats(float x, float y) { EXACT_MATH(float, f, x, y); }

CASE(exact_math)
{
    return mix(mix(on_doubles(as_double(a), as_double(b)), on_doubles((short)a / 4.0, b)),
               mix(on_floats(as_float(a), as_float(b)), on_floats((short)a / 4.0, b)));
}
