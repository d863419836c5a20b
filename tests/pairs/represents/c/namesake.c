struct dial { int high, low; };

int dial_is_ordered(struct dial *d) { return d->low <= d->high; }
