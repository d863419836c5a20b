#include <stdint.h>
#include <stdlib.h>
#include <string.h>

struct ints {
    int32_t *data;
    size_t len, cap;
};

static void push(struct ints *v, int32_t x)
{
    if (v->len == v->cap) {
        v->cap = v->cap ? 2 * v->cap : 4;
        v->data = realloc(v->data, v->cap * sizeof *v->data);
    }
    v->data[v->len++] = x;
}

void add_even(struct ints *v, const int32_t *from, size_t n)
{
    for (size_t i = 0; i < n; i++)
        if (from[i] % 2 == 0)
            push(v, from[i]);
}

struct ints doubled(const int32_t *from, size_t n)
{
    struct ints v = {0};
    for (size_t i = 0; i < n; i++)
        push(&v, (int32_t)((uint32_t)from[i] * 2));
    return v;
}

size_t copy_digits(const uint8_t *text, size_t n, uint8_t *dst)
{
    size_t used = 0;
    for (size_t i = 0; i < n; i++)
        if (text[i] >= '0' && text[i] <= '9')
            dst[used++] = text[i];
    return used;
}

void pad(struct ints *v, uint16_t n)
{
    if (n == 0)
        return;
    if (v->cap - v->len < n) {
        v->cap = v->len + n;
        v->data = realloc(v->data, v->cap * sizeof *v->data);
    }
    memset(v->data + v->len, 0, n * sizeof *v->data);
    v->len += n;
}

void negate_all(struct ints *v)
{
    for (size_t i = 0; i < v->len; i++)
        v->data[i] = (int32_t)(0u - (uint32_t)v->data[i]);
}

void drop_first(struct ints *v)
{
    if (v->len == 0)
        return;
    for (size_t i = 1; i < v->len; i++)
        v->data[i - 1] = v->data[i];
    v->len--;
}

struct entry {
    int64_t at;
    int32_t id;
    uint8_t kind;
    int64_t until;
};

struct entries {
    struct entry *data;
    size_t len, cap;
};

void add_entry(struct entries *v, int64_t at, int32_t id)
{
    if (v->len == v->cap) {
        v->cap = v->cap ? 2 * v->cap : 4;
        v->data = realloc(v->data, v->cap * sizeof *v->data);
    }
    v->data[v->len++] = (struct entry){at, id, 1, ~at};
}

void count_up(struct ints *v, uint32_t n)
{
    if (n > 0) {
        count_up(v, n - 1);
        push(v, (int32_t)n);
    }
}
