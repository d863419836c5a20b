#include <stddef.h>
#include <stdint.h>

struct point { char tag; int x; short y; };
struct entry { char *key; int value; };
enum event { OPEN, CLOSE };

void put_u16(uint16_t v, void (*sink)(void *, const void *, size_t), void *user)
{
    uint8_t bytes[8] = { v >> 8, v };
    sink(user, bytes, 2);
}

void name(_Bool on, void (*say)(const char *)) { say(on ? "on" : "off"); }

int adjust(int *slot, void (*edit)(int *, void *), void *user)
{
    edit(slot, user);
    return *slot;
}

int fetch(int (*get)(void *, uint8_t *, size_t), void *user)
{
    uint8_t bytes[2];
    if (!get(user, bytes, 2))
        return -1;
    return bytes[0] << 8 | bytes[1];
}

int move(int x, void (*edit)(struct point *))
{
    struct point p = { 1, x, 3 };
    edit(&p);
    return p.y;
}

void order(int *a, int *b, int (*compare)(const void *, const void *))
{
    if (compare(a, b) > 0) {
        int t = *a;
        *a = *b;
        *b = t;
    }
}

void notify(_Bool opens, void (*on)(enum event)) { on(opens ? OPEN : CLOSE); }

void show(struct entry *a, struct entry *b, void (*visit)(const struct entry *))
{
    visit(a->value ? a : b);
}

void by_value(void (*visit)(struct point))
{
    struct point p = { 1, 2, 3 };
    visit(p);
}

int both_one(int *a, void (*edit)(int *, int *))
{
    edit(a, a);
    return 0;
}

void unset(void (*look)(int *))
{
    int x;
    look(&x);
}

void nothing(void (*sink)(const uint8_t *, size_t)) { sink(NULL, 0); }

int seen;

void show_seen(void (*look)(const int *)) { look(&seen); }

void each(int *items, size_t n, void (*edit)(int *, void *), void *user)
{
    for (size_t i = 0; i < n; i++)
        edit(&items[i], user);
}

struct id { uint32_t slot, age; };
struct box { long a, b, c; };

void fire(uint32_t slot, void (*on)(struct id, uint32_t, void *), void *user)
{
    struct id id = { slot, 1 };
    on(id, 2, user);
}

void show_id(uint32_t slot, void (*on)(const struct id *))
{
    struct id id = { slot, 1 };
    on(&id);
}

void post(long a, void (*on)(struct box))
{
    struct box all = { a, 2, 3 };
    on(all);
}

void post_entry(struct entry *e, void (*on)(struct entry)) { on(*e); }
