#include <string.h>

static _Bool ready;
int load(const unsigned char *from) { memcpy(&ready, from, 1); return ready; }
int load_bit(const unsigned char *from) { unsigned char bit = *from & 1; memcpy(&ready, &bit, 1); return ready; }

int pick(const int *items, unsigned at) { return at < 4 ? items[at] : 0; }

int wraps(const char *p, size_t n) { return p + n < p; }

__attribute__((returns_nonnull)) static const int *chosen(const int *p, int k) { return k ? p : 0; }
int is_chosen(const int *p, int k) { return chosen(p, k) != 0; }

int excess(const void *p) { return (size_t)__builtin_assume_aligned(p, 4) & 3; }

__attribute__((const)) static int peek(const int *p) { return *p; }
__attribute__((pure)) static int look(const int *p) { return *p; }
int peeks(int *p) { int old = peek(p); *p = 0; return old ^ peek(p); }
int looks(int *p) { int old = look(p); *p = 0; return old ^ look(p); }
