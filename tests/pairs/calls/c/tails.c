/* Recursion against loops. */

#include <stddef.h>
#include <stdint.h>

uint64_t climb(uint64_t a, uint64_t b, uint32_t n)
{
	return n == 0 ? a : climb(b, a + b, n - 1);
}

uint32_t digit_sum(uint32_t n)
{
	return n == 0 ? 0 : digit_sum(n / 10) + n % 10;
}

uint64_t factorial(uint64_t n)
{
	return n < 2 ? 1 : n * factorial(n - 1);
}

uint32_t total(const uint32_t *p, size_t n)
{
	return n == 0 ? 0 : p[0] + total(p + 1, n - 1);
}

/* Subtraction is not associative. */
uint32_t alternate(uint32_t n)
{
	return n == 0 ? 0 : n - alternate(n - 1);
}

uint32_t hash(const uint8_t *p, size_t n, uint32_t h)
{
	while (n--)
		h = h * 31 + *p++;
	return h;
}

/* Each call has its own `kept`, so the last one reads it uninitialised. */
uint32_t forgetful(uint32_t n)
{
	uint32_t kept;

	if (n == 0)
		return kept + 1;
	kept = 0;
	return forgetful(n - 1);
}

/* The second word is never set, and is added after the call. */
uint32_t total_of_half_set(uint32_t x)
{
	uint32_t words[2];

	words[0] = x;
	return total(words, 2);
}
