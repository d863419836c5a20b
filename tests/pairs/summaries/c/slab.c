#include <stdint.h>
#include <stdlib.h>

#define END UINT32_MAX

struct cell {
    enum { VACANT, TAKEN } state;
    union {
        uint32_t next;
        uint64_t age;
    } u;
};

struct slab {
    struct cell *cells;
    uint32_t len, cap;
    uint32_t vacant;
};

void slab_sweep(struct slab *s, uint64_t oldest) {
    for (uint32_t i = 0; i < s->len; i++) {
        struct cell *c = &s->cells[i];
        if (c->state == TAKEN && c->u.age > oldest) {
            c->state = VACANT;
            c->u.next = s->vacant;
            s->vacant = i;
        }
    }
}

/* From the 5,000th cell on, it leaves a link past the end. */
void slab_sweep_far(struct slab *s, uint64_t oldest) {
    for (uint32_t i = 0; i < s->len; i++) {
        struct cell *c = &s->cells[i];
        if (c->state == TAKEN && c->u.age > oldest) {
            c->state = VACANT;
            c->u.next = i < 5000 ? s->vacant : s->len;
            s->vacant = i;
        }
    }
}

uint64_t slab_youngest(const struct slab *s) {
    uint64_t least = 0;
    int found = 0;
    for (uint32_t i = 0; i < s->len; i++) {
        if (s->cells[i].state != TAKEN) continue;
        if (!found || s->cells[i].u.age < least) least = s->cells[i].u.age;
        found = 1;
    }
    return least;
}

/* It reads what an earlier call has left beyond the length. */
uint32_t slab_state_at(const struct slab *s, uint32_t i) {
    if (i >= s->cap) abort();
    return s->cells[i].state == TAKEN;
}
