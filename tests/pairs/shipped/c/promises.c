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

static void clear(int *p) { *p = 0; }
__attribute__((pure)) static int grab(int *p) { int old = *p; clear(p); return old; }
__attribute__((const)) static int copy(int x) { int own[2] = {x, x}; clear(own); return own[0] + own[1]; }
int grabs(int *p) { int old = *p; grab(p); return old; }
int copies(int *p) { int old = copy(*p); *p = 0; return old; }

static int is_there(const int a[static 1]) { return a != 0; }
int has(const int *p) { return is_there(p); }

int exceeds(const char *p, size_t n) { const char *end = p + 16; return p + n > end; }

unsigned total(const unsigned char *p, size_t n) {
    unsigned sum = 0;
    for (size_t i = 0; p + i < p + n; i++) sum += p[i];
    return sum;
}

__attribute__((assume_aligned(4))) static const void *same(const void *p) { return p; }
int excess_of_result(const void *p) { return (size_t)same(p) & 3; }

__attribute__((returns_nonnull)) void *reserve(int size);
int reserves(int size) { return reserve(size) != 0; }

int negated(int x) { return -x; }
