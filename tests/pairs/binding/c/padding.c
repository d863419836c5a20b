#include <stdint.h>
#include <string.h>

struct key { uint8_t kind; uint32_t id; };

void set(struct key *k, uint32_t id)
{
    k->kind = 1;
    k->id = id;
}

void init(struct key *k, uint32_t id)
{
    memset(k, 0, sizeof *k);
    set(k, id);
}

void copy(struct key *to, const struct key *from) { memcpy(to, from, sizeof *to); }

void clear_first(struct key *keys, size_t n)
{
    if (n)
        memset(keys, 0, sizeof *keys);
}

void repeat_first(struct key *keys, size_t n, size_t i)
{
    if (i && i < n)
        memcpy(keys, keys + i, sizeof *keys);
}

int is_same(const struct key *a, const struct key *b) { return !memcmp(a, b, sizeof *a); }

struct watch { uint8_t kind, dirty; uint32_t id; };

void rename_watch(void *context) { ((struct watch *)context)->id = 7; }

void touch(void *context)
{
    rename_watch(context);
    ((struct watch *)context)->dirty |= 2;
}
