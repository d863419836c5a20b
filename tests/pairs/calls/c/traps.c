/* Callees that agree on a lemma's inputs, and calls that pass others. The callees are recursive,
 * so that lemmas are tried first. */

#include <stddef.h>
#include <stdint.h>

void blend(uint32_t *to, const uint32_t *from, uint32_t n)
{
	if (n == 0)
		return;
	blend(to, from, n / 2);
	*to += *from;
	*to ^= *from;
}

uint32_t blend_apart(uint32_t x, uint32_t n)
{
	uint32_t copy = x;

	blend(&x, &copy, n);
	return x;
}

uint32_t blend_itself(uint32_t x, uint32_t n)
{
	blend(&x, &x, n);
	return x;
}

/* Beyond a buffer of `n` bytes it is undefined, where its twin panics. */
uint32_t past(const uint8_t *p, size_t n, uint32_t k)
{
	return k == 0 ? p[n] : past(p, n, k / 2) * 3 + 1;
}

uint32_t past_the_front(const uint8_t *p, size_t n, uint32_t k)
{
	return n == 0 ? 0 : past(p, n - 1, k);
}

uint32_t peek(const uint32_t *p, uint32_t n)
{
	return n == 0 ? *p : peek(p, n / 2) * 3 + 1;
}

uint32_t peek_at_nothing(uint32_t n)
{
	uint32_t unset;

	return peek(&unset, n);
}

uint32_t peek_around_a_write(uint32_t *p, uint32_t n)
{
	uint32_t before = peek(p, n);

	*p += 1;
	return before + peek(p, n);
}

uint32_t ticks;

uint32_t tick(uint32_t n)
{
	return n == 0 ? ticks : tick(n / 2) * 3 + 1;
}

uint32_t tick_twice(uint32_t n)
{
	uint32_t before = tick(n);

	ticks++;
	return before + tick(n);
}

uint32_t place(const uint32_t *p, uint32_t n)
{
	return n == 0 ? (uintptr_t)p & 4 : place(p, n / 2) * 3 + 1;
}

uint32_t place_of_first(uint32_t *p, uint32_t *q, uint32_t n)
{
	*p = *q = 0;
	return place(p, n);
}

uint32_t halve(uint32_t n)
{
	return n == 0 ? 0 : halve(n / 2) * 3 + 1;
}

/* The first iterations suggest a lemma about small numbers, which later ones leave. */
uint32_t halve_each(uint8_t count)
{
	uint32_t sum = 0;

	for (uint32_t i = 0; i < count; i++)
		sum += halve(i);
	return sum;
}

void show(uint32_t *);

static uint32_t *same(uint32_t *p, uint32_t n)
{
	uint32_t *found = n ? same(p, n / 2) : p;

	return n == 9 ? p : found;
}

/* The address that a lemma hands back still leads to memory. */
void show_one(uint32_t *cell, uint8_t n)
{
	uint32_t *found = same(cell, n);

	*cell = 1;
	show(found);
	*cell = 0;
}
