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
