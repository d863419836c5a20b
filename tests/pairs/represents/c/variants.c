enum { DOT = 3, LINE, BOX = -9 };

typedef struct {
    int form;
    union { unsigned length; struct { unsigned width, height; } box; } as;
} shape;

unsigned shape_extent(const shape *s) {
    return s->form == LINE ? s->as.length : s->form == BOX ? s->as.box.height : 0;
}

enum light { RED = 10, AMBER = 20, GREEN = 5 };

enum light light_next(enum light l) { return l == RED ? GREEN : l == GREEN ? AMBER : RED; }

struct cell { int state; union { unsigned next; struct { unsigned low, high; } range; } as; };
struct pool { struct cell *cells; unsigned long ncells; };

int pool_is_last(const struct pool *p, unsigned i) {
    return i < p->ncells && p->cells[i].state == 0 && p->cells[i].as.next == ~0u;
}

const unsigned *cell_low(const struct cell *c) { return c->state == 1 ? &c->as.range.low : 0; }
