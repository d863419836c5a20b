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
