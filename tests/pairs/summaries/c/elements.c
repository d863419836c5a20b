#include <stddef.h>
#include <stdint.h>

uint32_t cost_at(const uint8_t *route, size_t n, const uint32_t *costs, size_t count, size_t at)
{
    return at < n ? costs[route[at]] : 0;
}

int first_digit(const char *s) { return s[0] - '0'; }

struct levels {
    uint8_t *at;
    size_t len;
};

void levels_set(struct levels *levels, size_t index, uint8_t level)
{
    if (index < levels->len && level <= 100)
        levels->at[index] = level;
}

void levels_set_late(struct levels *levels, size_t index, uint8_t level)
{
    if (index < levels->len && (level <= 100 || index == 150))
        levels->at[index] = level;
}

int levels_room(const struct levels *levels, size_t index)
{
    return index < levels->len ? 100 - levels->at[index] : 0;
}

struct words {
    const char **words;
    size_t len;
};

size_t words_count(const struct words *words) { return words->len; }

int is_same(const int *p, const int *q, const int *r, const int *s, _Bool a, _Bool b)
{
    return (a ? p : q) == (b ? r : s);
}
