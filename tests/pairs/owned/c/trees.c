#include <stdint.h>
#include <stdlib.h>

struct fork {
    int32_t key;
    struct fork *low, *high;
};

struct index {
    struct fork *top;
};

static void cut(struct fork *f)
{
    if (f) {
        cut(f->low);
        cut(f->high);
        free(f);
    }
}

void index_free(struct index *x) { cut(x->top); }

static void cut_low(struct fork *f)
{
    if (f) {
        cut_low(f->low);
        free(f);
    }
}

void index_free_low(struct index *x) { cut_low(x->top); }

static size_t size(const struct fork *f) { return f ? 1 + size(f->low) + size(f->high) : 0; }

size_t index_size(const struct index *x) { return size(x->top); }

static struct fork *put(struct fork *f, int32_t key)
{
    if (!f) {
        f = calloc(1, sizeof *f);
        f->key = key;
    } else if (key < f->key) {
        f->low = put(f->low, key);
    } else if (key > f->key) {
        f->high = put(f->high, key);
    }
    return f;
}

void index_put(struct index *x, int32_t key) { x->top = put(x->top, key); }

static void mirror(struct fork *f)
{
    if (!f)
        return;
    struct fork *low = f->low;
    f->low = f->high;
    f->high = low;
    mirror(f->low);
    mirror(f->high);
}

void index_mirror(struct index *x) { mirror(x->top); }

int index_has(const struct index *x, int32_t key)
{
    const struct fork *f = x->top;
    while (f && f->key != key)
        f = key < f->key ? f->low : f->high;
    return f != NULL;
}

int32_t index_floor(const struct index *x, int32_t key)
{
    const struct fork *best = NULL;
    for (const struct fork *f = x->top; f;)
        f = f->key > key ? f->low : (best = f)->high;
    return best ? best->key : key;
}

static void each(const struct fork *f, void (*visit)(void *, int32_t), void *data)
{
    if (f) {
        each(f->low, visit, data);
        visit(data, f->key);
        each(f->high, visit, data);
    }
}

void index_each(const struct index *x, void (*visit)(void *, int32_t), void *data) { each(x->top, visit, data); }

static const struct fork *find(const struct fork *f, int32_t key)
{
    if (!f || f->key == key)
        return f;
    return find(key < f->key ? f->low : f->high, key);
}

int index_finds(const struct index *x, int32_t key) { return find(x->top, key) != NULL; }

struct keys {
    int32_t *data;
    size_t len, cap;
};

static void list(const struct fork *f, struct keys *all)
{
    if (!f)
        return;
    list(f->low, all);
    if (all->len == all->cap) {
        all->cap = 2 * all->cap + 1;
        all->data = realloc(all->data, all->cap * sizeof *all->data);
    }
    all->data[all->len++] = f->key;
    list(f->high, all);
}

void index_list(const struct index *x, struct keys *all) { list(x->top, all); }

static void tally(const struct fork *f, uint32_t *sum)
{
    if (f) {
        *sum = *sum * 3 + (uint32_t)f->key;
        tally(f->low, sum);
        tally(f->high, sum);
    }
}

uint32_t index_tally(const struct index *x)
{
    uint32_t sum = 0;
    tally(x->top, &sum);
    return sum;
}

struct topic {
    char *title;
    struct topic *child, *sibling;
};

struct outline {
    struct topic *first;
};

static void forget(struct topic *t)
{
    if (t) {
        forget(t->child);
        forget(t->sibling);
        free(t->title);
        free(t);
    }
}

void outline_free(struct outline *o) { forget(o->first); }
