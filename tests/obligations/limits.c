/* What the signature or the budget leaves open. See tests/suite/obligations.rs. */
#include <assert.h>

unsigned unknown_extent(const unsigned *p, unsigned i) {
    unsigned first = p[i]; //~ bounds UNKNOWN --len p=
    return first / i;      //~ division FAILED i = 0
}

struct point { unsigned x, y; };

unsigned one_struct(const struct point *p) {
    return p->x ^ p->y; //~ bounds VERIFIED
}

static unsigned depth(unsigned n) {
    return n == 0 ? 0 : depth(n - 1) / 2 + 1; //~ division UNKNOWN
}

unsigned unfinished(unsigned n, unsigned d) {
    unsigned before = d > 0 ? n / d : 0; //~ division VERIFIED
    unsigned found = depth(n);
    assert(n < 4000000000u || found == 7); //~ assert UNKNOWN
    return before;
}

int next(void);

void endless(void) {
    for (int last = 0;;) {
        int now = next();
        assert(now % 2 < 2);           //~ assert VERIFIED
        assert(last != 7 || now != 9); //~ assert FAILED call 2 to next = 9
        last = now;
    }
}

void change(int *);

void late_pointer(unsigned n) {
    int cell = 0, *p = 0;
    for (unsigned i = 0; i < n; i++) p = i == 3000000 ? &cell : p;
    change(p);
    assert(cell == 0); //~ assert UNKNOWN
}
