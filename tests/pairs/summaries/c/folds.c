#include <stddef.h>
#include <stdint.h>

uint32_t total(const uint32_t *v, size_t n)
{
    uint32_t sum = 0;

    while (n > 0)
        sum += v[--n];
    return sum;
}

size_t rises(const int16_t *v, size_t n)
{
    size_t count = 0;

    for (size_t i = n; i > 1; i--)
        count += v[i - 1] > v[i - 2];
    return count;
}

size_t commas(const char *s)
{
    size_t count = 0;

    for (; *s; s++)
        count += *s == ',';
    return count;
}

size_t wide_characters(const unsigned char *s, size_t n)
{
    size_t count = 0;

    for (size_t i = 0; i < n; i++)
        count += s[i] >= 0xe0;
    return count;
}
