#include <stddef.h>
#include <stdint.h>

struct wheel { uint8_t *slots; size_t mask, at; };

size_t wheel_next(const struct wheel *w) { return (w->at + 1) & w->mask; }

struct stack { int *items; int cap; unsigned len; };

size_t depth(const struct stack *s) { return s->len; }
size_t room(const struct stack *s) { return s->cap - s->len; }

void push_if_room(struct stack *s)
{
    if (s->len < (unsigned)s->cap)
        s->items[s->len] = 0;
}

struct entry { size_t n_values, key_len; const uint8_t *key, *values; };

size_t key_length(const struct entry *e) { return e->key_len; }

struct columns { const uint8_t *key, *values; size_t len; };

size_t rows(const struct columns *c) { return c->len; }

struct pool { int *items; size_t size, count; };

size_t pool_size(const struct pool *p) { return p->size; }

struct line { uint8_t *bytes; size_t capacity, used; };

int is_full(const struct line *l) { return l->used == l->capacity; }

struct text { const char *start; size_t length; };

int is_option(struct text t) { return t.length > 1 && t.start[0] == '-'; }

size_t left(const uint8_t *bytes, size_t start, size_t end) { return end - start; }
size_t width(const uint8_t *bytes, size_t columns) { return columns; }

struct range { uint32_t start, end; };

uint32_t range_start(const struct range *r) { return r->start; }

size_t size_in_bytes(const void *data, size_t size) { return size; }
size_t word_count(const void *data, size_t count) { return count; }
