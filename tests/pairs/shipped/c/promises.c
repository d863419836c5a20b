#include <string.h>

static _Bool ready;
int load(const unsigned char *from) { memcpy(&ready, from, 1); return ready; }
int load_bit(const unsigned char *from) { unsigned char bit = *from & 1; memcpy(&ready, &bit, 1); return ready; }

int pick(const int *items, unsigned at) { return at < 4 ? items[at] : 0; }
