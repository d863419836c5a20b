/* Loops of many shapes, each against an idiomatic translation. */
#include <stddef.h>
#include <stdint.h>
#include <string.h>

void copy_words(uint32_t *dst, const uint32_t *src, size_t n)
{
    for (size_t i = 0; i < n; i++)
        dst[i] = src[i];
}

void set_all(uint16_t *p, size_t n, uint16_t v)
{
    while (n--)
        *p++ = v;
}

size_t text_length(const char *s)
{
    size_t n = 0;
    while (s[n])
        n++;
    return n;
}

int same_bytes(const uint8_t *a, const uint8_t *b, size_t n)
{
    while (n--)
        if (*a++ != *b++)
            return 0;
    return 1;
}

void add_into(int16_t *acc, const int16_t *in, int n)
{
    for (int i = 0; i < n; i++)
        acc[i] = (int16_t)(acc[i] + in[i]);
}

#define STEP(i) (h = (h ^ p[i]) * 31)
#define STEP4(i) (STEP(i), STEP(i + 1), STEP(i + 2), STEP(i + 3))

uint32_t by_sixteen(const uint8_t *p, size_t n)
{
    uint32_t h = 7;
    for (; n >= 16; n -= 16, p += 16)
        STEP4(0), STEP4(4), STEP4(8), STEP4(12);
    for (; n; n--, p++)
        STEP(0);
    return h;
}

uint32_t byte_by_byte(const uint8_t *p, size_t n)
{
    uint32_t h = 7;
    for (size_t i = 0; i < n; i++)
        STEP(i);
    return h;
}

uint32_t switch_tail(const uint8_t *p, size_t n)
{
    uint32_t h = 0, k = 0;
    size_t i;
    for (i = 0; i < n / 4; i++) {
        memcpy(&k, p + 4 * i, 4);
        h = (h ^ k) * 5 + 1;
    }
    p += 4 * i;
    k = 0;
    switch (n & 3) {
    case 3: k |= (uint32_t)p[2] << 16;
    case 2: k |= (uint32_t)p[1] << 8;
    case 1: k |= p[0];
    }
    return h ^ k;
}

size_t squeeze(uint8_t *p, size_t n, uint8_t unwanted)
{
    uint8_t *out = p;
    for (size_t i = 0; i < n; i++)
        if (p[i] != unwanted)
            *out++ = p[i];
    return out - p;
}

long last_index(const uint8_t *p, size_t n, uint8_t c)
{
    while (n > 0)
        if (p[--n] == c)
            return n;
    return -1;
}

int ascending(const int *v, size_t n)
{
    for (size_t i = 1; i < n; i++)
        if (v[i - 1] > v[i])
            return 0;
    return 1;
}

size_t smallest_at(const uint32_t *v, size_t n)
{
    size_t at = 0;
    for (size_t i = 1; i < n; i++)
        if (v[i] < v[at])
            at = i;
    return at;
}

void histogram(const uint8_t *p, size_t n, uint32_t counts[256])
{
    while (n--)
        counts[*p++]++;
}

void to_hex(char *out, const uint8_t *in, size_t n)
{
    static const char digits[] = "0123456789abcdef";
    for (size_t i = 0; i < n; i++) {
        *out++ = digits[in[i] >> 4];
        *out++ = digits[in[i] & 15];
    }
}

unsigned count_words(const char *s)
{
    unsigned words = 0;
    int inside = 0;
    for (; *s; s++) {
        if (*s == ' ')
            inside = 0;
        else if (!inside) {
            inside = 1;
            words++;
        }
    }
    return words;
}

void sort_small(int *a, size_t n)
{
    for (size_t i = 1; i < n; i++)
        for (size_t j = i; j > 0 && a[j - 1] > a[j]; j--) {
            int t = a[j];
            a[j] = a[j - 1];
            a[j - 1] = t;
        }
}

uint64_t fibonacci(uint32_t n)
{
    uint64_t a = 0, b = 1;
    while (n--) {
        uint64_t t = a + b;
        a = b;
        b = t;
    }
    return a;
}

uint32_t collatz_steps(uint64_t x)
{
    uint32_t steps = 0;
    while (x > 1) {
        x = x & 1 ? 3 * x + 1 : x >> 1;
        steps++;
    }
    return steps;
}

void put_byte(uint8_t byte);

void send_all(const uint8_t *p, size_t n)
{
    for (size_t i = 0; i < n; i++)
        put_byte(p[i]);
}

struct sample { int32_t weight; uint8_t is_valid; };

int64_t valid_weight(const struct sample *s, unsigned n)
{
    uint64_t total = 0;
    for (const struct sample *end = s + n; s < end; s++)
        if (s->is_valid)
            total += s->weight;
    return total;
}

void xor_with_key(uint8_t *p, size_t n, const uint8_t *key, size_t key_length)
{
    size_t j = 0;
    for (size_t i = 0; i < n; i++) {
        p[i] ^= key[j];
        if (++j == key_length)
            j = 0;
    }
}

size_t trimmed_length(const char *s, size_t n)
{
    size_t start = 0;
    while (start < n && s[start] == ' ')
        start++;
    while (n > start && s[n - 1] == ' ')
        n--;
    return n - start;
}

uint32_t fixed_rounds(uint32_t x)
{
    for (int i = 0; i < 100000; i++)
        x = x * 1664525 + 1013904223;
    return x;
}

uint32_t gray_walk(uint32_t n)
{
    uint32_t code = 0, seen = 0;
    for (uint32_t i = 0; i < n; i++) {
        seen += code;
        code = (i + 1) ^ ((i + 1) >> 1);
    }
    return seen;
}
