#include <errno.h>
#include <math.h>

typedef unsigned lanes __attribute__((vector_size(16)));

unsigned shifted(unsigned x, unsigned by) { return ((lanes){x} << by)[0]; }

int is_known(void) {
    int three = 3;
    return __builtin_constant_p(three);
}

unsigned doubled(unsigned x) { return __builtin_constant_p(x) ? x * 2 : x << 1; }

unsigned long room(void) {
    char bytes[8], *start = bytes;
    return __builtin_object_size(start, 0);
}

int root_fails(double x) {
    errno = 0;
    sqrt(x);
    return errno != 0;
}
