#include <ctype.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

long first_colon(const char *text, size_t n)
{
    const char *at = memchr(text, ':', n);

    return at ? at - text : -1;
}

long last_colon(const char *text)
{
    const char *at = strrchr(text, ':');

    return at ? at - text : -1;
}

int has_byte(const uint8_t *bytes, size_t n, uint8_t wanted) { return memchr(bytes, wanted, n) != NULL; }
int has_text(const char *text, const char *part) { return strstr(text, part) != NULL; }

int has_number(const int32_t *v, size_t n, int32_t wanted)
{
    for (size_t i = 0; i < n; i++)
        if (v[i] == wanted)
            return 1;
    return 0;
}

int is_ascii(const uint8_t *bytes, size_t n)
{
    for (size_t i = 0; i < n; i++)
        if (bytes[i] > 127)
            return 0;
    return 1;
}

int is_sorted(const double *v, size_t n)
{
    for (size_t i = 1; i < n; i++)
        if (!(v[i - 1] <= v[i]))
            return 0;
    return 1;
}

int same_word(const uint8_t *a, size_t a_len, const uint8_t *b, size_t b_len)
{
    if (a_len != b_len)
        return 0;
    for (size_t i = 0; i < a_len; i++)
        if (tolower(a[i]) != tolower(b[i]))
            return 0;
    return 1;
}

size_t characters(const char *text, size_t n)
{
    size_t count = 0;

    for (size_t i = 0; i < n; i++)
        count += (text[i] & 0xc0) != 0x80;
    return count;
}

int is_c_string(const uint8_t *bytes, size_t n) { return n > 0 && memchr(bytes, 0, n) == bytes + n - 1; }

void first_to_last(uint16_t *v, size_t n)
{
    if (n > 0) {
        uint16_t first = v[0];

        memmove(v, v + 1, (n - 1) * sizeof *v);
        v[n - 1] = first;
    }
}

void exchange(uint32_t *a, size_t a_len, uint32_t *b, size_t b_len)
{
    for (size_t i = 0; a_len == b_len && i < a_len; i++) {
        uint32_t held = a[i];

        a[i] = b[i];
        b[i] = held;
    }
}

void sort(int32_t *v, size_t n)
{
    for (size_t i = 1; i < n; i++) {
        int32_t held = v[i];
        size_t j = i;

        for (; j > 0 && v[j - 1] > held; j--)
            v[j] = v[j - 1];
        v[j] = held;
    }
}
