#include <stdlib.h>

struct padded { char tag; int value; };
void send_padded(struct padded);
void send_int(int);

int sends_padding(int x) {
    struct padded p;
    p.tag = p.value = 1;
    if (x == 1) send_padded(p);
    return x;
}

int sends_unset(int x) {
    int unset;
    if (x == 1) send_int(unset);
    return x;
}

typedef unsigned lanes __attribute__((vector_size(8)));

int adds_open_lane(int x) {
    lanes both = {x, x};
    if (x == 1) both += __builtin_shufflevector(both, both, 0, -1);
    return x == 1 ? both[0] : x;
}

int adds_unset(int x) {
    unsigned unset;
    return x == 1 ? unset + 1 : x;
}

/* clang spells out the padding after `data`. */
int runs_on(int x) {
    struct { unsigned flags : 3; char data[1]; } *p = malloc(16);
    p->data[x == 1 ? 8 : 0] = 1;
    free(p);
    return x;
}

int runs_into_field(int x) {
    struct { char data[1]; int after; } *p = malloc(16);
    p->data[x == 1 ? 8 : 0] = 1;
    free(p);
    return x;
}

/* No path reaches the declaration of `kept1`, whose name clang might have given to `kept`. */
int keeps_outer(int x) {
    switch (x) {
        int kept1;
    case 1:
        for (int i = 0; i < 2; i++) {
            int kept = i;
            if (kept) return kept1;
            kept1 = x;
        }
    }
    return x;
}

int keeps_inner(int x) {
    for (int i = 0; x == 1 && i < 2; i++) {
        if (i) goto use;
        int kept = x;
    use:
        if (i) return kept;
    }
    return x;
}

int skips_shift(int x) {
    if (x == 1) (void)(x ? "ab"[1] : 1 << "\37"[0]);
    return x;
}

int takes_shift(int x) {
    if (x == 1) (void)(x << 31 ? 2 : 3);
    return x;
}

static int procedure(int x) {
    if (x != 1) return x;
}

static char narrow_procedure(int x) {
    if (x != 1) return 0;
}

int discards_in_arm(int x) {
    x > 0 ? narrow_procedure(x) : procedure(x);
    return x;
}

int discards_in_block(int x) {
    ({ procedure(x); });
    return x;
}

int keeps_from_block(int x) {
    int tmp = ({ x > 0 ? procedure(x) : 0; });
    return x;
}
