#include "identity.h"

int range_is_ordered(const range *r) { return r->low <= r->high; }
int bounds_are_ordered(const bounds *b) { return b->low <= b->high; }
int dial_is_ordered(struct dial *d) { return d->low <= d->high; }
