#include <assert.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

enum shape { DOT, LINE, AREA };
struct point { int32_t x; float weight; enum shape shape; };
struct counter { uint16_t count; };

static uint32_t seed, calls;
void log_value(int value);

int sign(int x) { return (x > 0) - (x < 0); }
int failure(uint8_t code) { return code == 200 ? -1 : code; }
double magnitude(double x) { return __builtin_fabs(x); }
void clear(uint8_t *bytes, size_t n) { for (size_t i = 0; i < n; i++) bytes[i] = 0; }
int is_markup(const char *text) { return strcmp(text, "<script>]]>\"'\\\n*/{}") == 0; }
const char *rest(const char *text) { return *text ? text + 1 : text; }
const char *answer(_Bool yes) { return yes ? "\"yes\"\n*/ {} ]]>" : "no"; }
int first_or(const int *value, int other) { return value ? *value : other; }
struct point grown(const struct point *from) {
    struct point to = *from;
    to.shape = from->shape == DOT ? LINE : AREA;
    return to;
}
void counter_bump(struct counter *counter) { counter->count++; }
int counter_left(const struct counter *counter) { return counter->count ? counter->count - 1 : -1; }
uint32_t next(void) { calls++; return seed += 7; }
unsigned half(unsigned x) { assert(x != 3); return x / 2; }
void put(uint32_t *out, size_t n, uint32_t value) { if (n) out[n - 1] = value; }

int twice(int x) { return x + x; }
void note(int x) { log_value(x); }
int spin(int x) { while (x == 1) {} return 0; }

#include <stdlib.h>

struct node { char *name; struct node *next; };
void chain_keep(struct node *node) { (void)node; }

struct jobs { unsigned char *slot; size_t head, count, size; };
size_t jobs_count(const struct jobs *j) { return j->count; }
void jobs_drop_last(struct jobs *j) { j->count -= j->count > 0; }

unsigned char (*pair_of(unsigned char x))[2] {
    unsigned char (*pair)[2] = malloc(2);
    (*pair)[0] = (*pair)[1] = x;
    return pair;
}

struct span { uint64_t from, to, step; };

int32_t until(const int32_t *items, size_t n, int (*is_it)(int32_t, void *), void *user) {
    for (size_t i = 0; i < n; i++)
        if (is_it(items[i], user)) return items[i];
    return 0;
}

uint8_t drawn(void (*fill)(uint8_t *, size_t, void *), void (*log)(const char *, void *), void *user) {
    uint8_t bytes[2] = {0, 0};
    fill(bytes, 2, user);
    log("drawn", user);
    return bytes[1];
}

int32_t lesser(int32_t a, int32_t b, int (*order)(const int32_t *, const int32_t *)) {
    return order(&a, &b) <= 0 ? a : b;
}

uint32_t announce(uint64_t to, uint32_t (*sink)(uint32_t, struct span, uint32_t)) {
    return sink(1, (struct span){0, to, 2}, 3);
}
