/* Recursion against recursion. */

#include <assert.h>
#include <stddef.h>
#include <stdint.h>

uint64_t power(uint64_t base, uint64_t e)
{
	if (e == 0)
		return 1;
	uint64_t half = power(base, e >> 1);
	half *= half;
	return (e & 1) ? half * base : half;
}

uint32_t fibonacci(uint32_t n)
{
	return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2);
}

uint32_t ackermann(uint32_t m, uint32_t n)
{
	if (m == 0)
		return n + 1;
	return n == 0 ? ackermann(m - 1, 1) : ackermann(m - 1, ackermann(m, n - 1));
}

/* Equal to its twin only for n >= 0, which each call keeps. */
uint32_t weave(int n)
{
	return n <= 0 ? 7 : weave(n - 1) * 31 + (uint32_t)n;
}

int triangle(int n)
{
	return n <= 0 ? 0 : n + triangle(n - 1);
}

uint32_t fold(const uint32_t *p, size_t n)
{
	return n == 0 ? 0 : fold(p + 1, n - 1) * 33 + p[0];
}

void number(uint8_t *p, size_t n, uint8_t first)
{
	if (n == 0)
		return;
	number(p + 1, n - 1, first + 1);
	p[0] ^= first;
}

uint32_t ping(uint32_t n);

uint32_t pong(uint32_t n)
{
	return n == 0 ? 2 : ping(n - 1) * 5 + pong(n / 2);
}

uint32_t ping(uint32_t n)
{
	return n == 0 ? 1 : (pong(n - 1) ^ n) * 3 + ping(n / 3);
}

void emit(uint32_t digit);

void print(uint32_t n)
{
	if (n >= 10)
		print(n / 10);
	emit(n % 10);
}

uint32_t depth(uint32_t n)
{
	assert(n != 5);
	return n == 0 ? 0 : depth(n / 2) * 3 + 1;
}

uint32_t twice_depth(uint32_t n)
{
	return depth(n) + depth(n ^ 9);
}

/* Undefined on every input, but only at the bottom. */
uint32_t doomed(uint32_t n)
{
	return n == 0 ? 1 / n : doomed(n / 2) * 3 + 1;
}

uint32_t moves;

void hanoi(uint32_t discs)
{
	if (discs == 0)
		return;
	hanoi(discs - 1);
	moves = moves * 3 + discs;
	hanoi(discs - 1);
}

uint32_t spell(const unsigned char *s)
{
	return *s ? spell(s + 1) * 33 ^ *s : 0;
}
