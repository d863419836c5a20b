/* Towers of functions, each of which calls the one below twice: too many calls to inline. */

#include <stddef.h>
#include <stdint.h>

#define TOWER(LEVEL, name) \
	LEVEL(name##1, name##0) LEVEL(name##2, name##1) LEVEL(name##3, name##2) \
	LEVEL(name##4, name##3) LEVEL(name##5, name##4) LEVEL(name##6, name##5) \
	LEVEL(name##7, name##6) LEVEL(name##8, name##7) LEVEL(name##9, name##8) \
	LEVEL(name##10, name##9) LEVEL(name##11, name##10) LEVEL(name##12, name##11) \
	LEVEL(name##13, name##12) LEVEL(name##14, name##13) LEVEL(name##15, name##14) \
	LEVEL(name##16, name##15) LEVEL(name##17, name##16) LEVEL(name##18, name##17)

uint32_t mix0(uint32_t x) { return (x ^ x >> 15) * 9 + 61; }
#define MIX(name, below) uint32_t name(uint32_t x) { return below(below(x + 3) - x) ^ x; }
TOWER(MIX, mix)

uint32_t small0(uint32_t x) { return x * 40503 + 1; }
#define SMALL(name, below) \
	uint32_t name(uint32_t x) { return (below(below(x) % 1000) & 0xffff) + x * 7; }
TOWER(SMALL, small)

uint32_t small_top(uint32_t x) { return small18(x & 0xff); }
uint32_t small_top_of_any(uint32_t x) { return small6(x); }

void stir0(uint32_t *s) { s[0] += s[1]; s[1] = s[1] * 5 ^ s[0]; }
#define STIR(name, below) void name(uint32_t *s) { below(s); s[0] ^= 77; below(s); }
TOWER(STIR, stir)

uint32_t stirred(uint32_t x)
{
	uint32_t s[2] = { x, 1 };

	stir18(s);
	return s[1];
}

void spread0(uint32_t *out, uint32_t x) { out[0] = x * 3; out[1] = x ^ 5; }
#define SPREAD(name, below) \
	void name(uint32_t *out, uint32_t x) { uint32_t t[2]; below(t, x); below(out, t[0] + t[1]); }
TOWER(SPREAD, spread)

uint32_t sum0(const uint8_t *p, size_t n, uint32_t h)
{
	for (size_t i = 0; i < n; i++)
		h = h * 31 + p[i];
	return h;
}
#define SUM(name, below) \
	uint32_t name(const uint8_t *p, size_t n, uint32_t h) \
	{ return n == 0 ? h : below(p + 1, n - 1, below(p, n, h)); }
TOWER(SUM, sum)
