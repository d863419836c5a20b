#include <stddef.h>
#include <stdint.h>

struct point { uint8_t x, y; };

unsigned twice(unsigned n) { return n * 2; }
unsigned sum(uint8_t a, uint8_t b) { return a + b; }
unsigned norm(const struct point *p) { return p->x + p->y; }
unsigned norm_by_value(struct point p) { return p.x + p.y; }
void flip(struct point *p) { *p = (struct point){p->y, p->x}; }
unsigned pointed(const uint8_t *p) { return p ? *p : 256; }
unsigned ends(const uint8_t *p) { return p[0] + p[3]; }
uint64_t mask(uint64_t n, uint64_t bits, int64_t bias) { return (n & bits) + (uint64_t)bias; }
int store(uint8_t *out, uint8_t n) { if (!out) return -1; *out = n; return 0; }
uint64_t all_ones(void) { return UINT64_MAX; }
uint8_t *clear(uint8_t *p) { *p = 0; return p; }

unsigned ticks;
unsigned tick(void) { return ticks++; }
