#include <stddef.h>
#include <stdint.h>

size_t count(const uint8_t *data, size_t n, uint8_t wanted)
{
    size_t found = 0;
    for (size_t i = 0; i < n; i++)
        found += data[i] == wanted;
    return found;
}

uint32_t total(const uint8_t *data, size_t n)
{
    uint32_t sum = 0;
    while (n--)
        sum += *data++;
    return sum;
}

int too_many_commas(const char *text)
{
    int commas = 0;
    for (; *text; text++)
        if (*text == ',' && ++commas > 200)
            return 1;
    return 0;
}

void whiten(uint8_t *data, size_t n, const uint8_t *key, size_t key_length)
{
    for (size_t i = 0; i < n; i++)
        data[i] ^= key[i % key_length];
}

uint32_t stir(uint32_t seed, uint32_t rounds)
{
    for (uint32_t i = 0; i < rounds; i++)
        seed = seed * 33 + i;
    return seed;
}

uint32_t short_hash(const uint8_t *data, size_t n)
{
    uint32_t hash = 5381;
    for (uint8_t i = 0; i < n; i++)
        hash = hash * 33 + data[i];
    return hash;
}

uint32_t hops(const uint8_t *links, size_t n)
{
    uint32_t count = 0;
    for (size_t at = 0; at < n; at += links[at])
        count++;
    return count;
}

int has_magic_trailer(const uint8_t *data, size_t n)
{
    uint32_t window = 0;
    for (size_t i = 0; i < n; i++)
        window = window << 8 | data[i];
    return n > 30 && window * 7 == 0x12345679u;
}
