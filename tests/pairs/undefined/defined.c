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
