#include <stdint.h>
#include <stdlib.h>

struct item {
    struct item *next;
    int32_t id;
};

struct items {
    struct item *first;
};

int has_item(const struct items *all, const struct item *wanted)
{
    for (const struct item *k = all->first; k; k = k->next)
        if (k == wanted)
            return 1;
    return 0;
}

int start_alike(const struct items *a, const struct items *b)
{
    return a->first && a->first == b->first;
}

int are_equal(const struct items *a, const struct items *b)
{
    const struct item *x = a->first, *y = b->first;
    for (; x && y; x = x->next, y = y->next)
        if (x->id != y->id)
            return 0;
    return x == y;
}

struct counter {
    int32_t *value;
};

void tick(void);

int32_t set_both(struct counter *a, struct counter *b)
{
    *a->value = 1;
    *b->value = 2;
    return *a->value;
}

int32_t before_tick(struct counter *c)
{
    int32_t before = *c->value;
    tick();
    return before;
}

struct part {
    struct part *next;
    int32_t has_more;
};

struct parts {
    struct part *first;
};

/* Leaves `has_more` unset in the part that was the last. */
void pad_long(struct parts *all)
{
    struct part **end = &all->first;
    uint64_t count = 0;
    for (; *end; count++)
        end = &(*end)->next;
    if (count == 777)
        *end = calloc(1, sizeof **end);
}

int32_t peek_past(int32_t *hidden, const int32_t *seen)
{
    int32_t kept = *hidden;
    *hidden = 0;
    int32_t value = *seen;
    *hidden = kept;
    return value;
}

struct ids {
    int32_t *data;
    size_t len, cap;
};

uintptr_t where_ids(const struct ids *all) { return all->len ? (uintptr_t)all->data : 0; }

uintptr_t where_second(const struct items *all) { return all->first ? (uintptr_t)all->first->next : 0; }

size_t peek_late(const uint8_t *bytes, size_t n, const uint8_t *seen)
{
    size_t i = 0;
    for (; i < n && bytes[i]; i++) {
        if (i == 30) {
            uint8_t *own = (uint8_t *)bytes + i, kept = *own, before = *seen;
            *own = 0;
            int has_changed = *seen != before;
            *own = kept;
            if (has_changed)
                return 0;
        }
    }
    return i;
}
