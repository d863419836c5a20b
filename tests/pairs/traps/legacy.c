#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

/* Inputs that could be mistaken for one another. */

uint32_t differing_bits(uint32_t a, uint32_t b) { return a ^ b; }
int always(void) { return 1; }

static int level;
void set_level(int value) { level = value; }
int other_level(void);
int levels_match(void) { return level == other_level(); }

uint32_t left, right;
uint32_t differing_globals(void) { return left ^ right; }

/* Inputs that could be left out. */

struct item {
    const uint32_t *value;
    uint8_t on;
};
size_t no_items(const struct item *items, size_t n) { return 0; }
bool is_null(const uint8_t *data, size_t n) { return !data; }
bool starts_with_nul(const char *text, size_t n) { return n && text[0] == 0; }
uint32_t address_bit(const uint32_t *p) { return (uintptr_t)p & 4; }
bool lies_before(const uint8_t *a, const uint8_t *b) { return (uintptr_t)a < (uintptr_t)b; }

/* Effects that could go uncompared. */

struct flags {
    unsigned mode : 3, rest : 5;
};
void set_mode(struct flags *flags) { flags->mode = 1; }

struct view {
    const uint8_t *data;
    size_t len;
};
void drop_last(struct view *view) {
    if (view->len)
        view->len--;
}

void overwrite_nul(char *text) { text[strlen(text)] = 'x'; }

static void put(uint8_t *to, const uint8_t *from) {
    to[0] = 1;
    to[1] = *from;
}
void put_own(uint8_t *bytes) { put(bytes, bytes); }

/* Calls to functions that neither side defines. */

_Noreturn void fatal(int code);
void fill(uint32_t *out);

int checked(int x) {
    if (x < 0)
        fatal(1);
    return x;
}

uint32_t first_filled(void) {
    uint32_t first = 0, second = 0;
    fill(&first);
    fill(&second);
    return first;
}

uint32_t before_filling(uint32_t *p) {
    uint32_t before = *p;
    fill(p);
    return before;
}

struct point {
    uint32_t x, y;
};
void fill_x(struct point *point) { fill(&point->x); }

void wipe(unsigned short *cells) { __builtin_memset(cells, 0, 10000); }
