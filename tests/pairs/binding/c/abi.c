#include <stddef.h>
#include <stdint.h>

struct entry { uint8_t kind; uint32_t size; uint8_t flags; };
struct table { const struct entry *first; };
struct __attribute__((packed)) pair { uint32_t low, high; };
struct point { float x, y; };
union number { float real; };
enum colour { RED, GREEN };

uint32_t cost(const struct entry *e) { return e->size; }
uint32_t cost_by_value(struct entry e) { return e.size; }
uint32_t first_cost(const struct table *t) { return t->first->size; }
uint32_t high(const struct pair *p) { return p->high; }
float across(struct point p) { return p.x; }
int ignore(union number n) { return 0; }

long digit(int c) { return c == '0' ? 0 : -1; }
int is_zero(int c) { return c == 0; }
uint32_t low_bits(char c) { return (unsigned char)c; }
uint32_t half(int n) { return (uint32_t)n >> 1; }
int is_red(enum colour c) { return c == RED; }
int has_bytes(const uint8_t *bytes, size_t n) { return n > 0; }
int is_blank(const char *text) { return !*text; }
uint32_t head(const uint32_t words[2]) { return words[0]; }
uint32_t mix(uint32_t value, uint32_t seed) { return value ^ seed; }
uint32_t scramble(uint32_t value, uint32_t seed) { return value ^ seed; }
uint32_t level(uint32_t n, ...) { return n; }
float same(x) float x; { return x; }

uint32_t cost_or_zero(const struct entry *e) { return e ? e->size : 0; }
uint32_t cost_if(const struct entry *e, int wanted) { return wanted ? e->size : 0; }
