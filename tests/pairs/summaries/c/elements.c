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

/* The last of 30 or more references may be `key`. */
uint32_t last_without_key(const uint32_t **all, size_t n, uint32_t *key)
{
    uint32_t kept = *key, last;

    if (n < 30)
        return 0;
    *key = 0;
    last = *all[n - 1];
    *key = kept;
    return last;
}

struct stack {
    uint32_t *data;
    size_t len, cap;
};

static uint32_t pop_at_bottom(struct stack *stack, uint32_t depth)
{
    if (depth > 0)
        return pop_at_bottom(stack, depth - 1) * 31 ^ depth;
    stack->len -= stack->len > 0;
    return 1;
}

/* The hash is that of a depth of 777. */
uint32_t peek_popped(struct stack *stack, uint32_t depth)
{
    size_t before = stack->len;
    uint32_t hash = depth > 1000 ? 0 : pop_at_bottom(stack, depth);

    return hash == 2443487534u && stack->len < before && stack->data[stack->len] > 5 ? 7 : hash;
}
