/* sums.c - sums over arrays */

#include <stddef.h>
#include <stdint.h>

uint32_t dot(const uint16_t *a, const uint16_t *b, size_t n)
{
	uint32_t acc = 0;

	while (n--)
		acc += (uint32_t)*a++ * *b++;
	return acc;
}

/* coef[0] is the constant term. */
uint32_t poly_eval(const uint32_t *coef, size_t n, uint32_t x)
{
	uint32_t y = 0;
	size_t i;

	for (i = n; i > 0; i--)
		y = y * x + coef[i - 1];
	return y;
}

#define BLACK 16
#define WHITE 235

/* Brightness of a scan line above black level. */
unsigned long line_luma(const unsigned char *y, size_t width)
{
	unsigned long sum = 0;
	size_t x;

	for (x = 0; x < width; x++) {
		int v = y[x];

		if (v < BLACK)
			v = BLACK;
		if (v > WHITE)
			v = WHITE;
		sum += v - BLACK;
	}
	return sum;
}

unsigned char parity_byte(const unsigned char *p, size_t n)
{
	unsigned char x = 0;

	do
		x ^= *p++;
	while (--n);
	return x;
}
