#include <stdint.h>
#include <string.h>

int32_t sort_and_span(int32_t v[2])
{
    if (v[0] > v[1]) {
        int32_t first = v[0];
        v[0] = v[1];
        v[1] = first;
    }
    return v[0];
}

/* It writes, and puts back what was there. */
int32_t least(int32_t v[2])
{
    int32_t before[2] = { v[0], v[1] }, low = sort_and_span(v);
    memcpy(v, before, sizeof before);
    return low;
}

struct tally { uint8_t kind; uint32_t hits; uint8_t flags; };

uint32_t hit(struct tally *t) { return ++t->hits; }
uint32_t next_hit(struct tally *t) { return t->hits + 1; }

uint32_t take(uint32_t *n) { return ++*n; }
uint32_t peek(uint32_t *n) { return *n + 1; }
