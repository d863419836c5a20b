#include <assert.h>
#include <stdint.h>

int sign(int x) {
    if (x > 0) return 1;
    if (x < 0) return -1;
    return 0;
}

void fill(uint8_t out[4], uint8_t seed) {
    for (int i = 0; i < 4; i++)
        out[i] = seed + i;
}

int negate(int x) {
    return -x;
}

uint8_t next(uint8_t x) {
    return x + 1;
}

uint8_t half(uint8_t x) {
    assert(x != 1);
    return x / 2;
}

int fence(int x) {
    if (x == 7)
        __asm__ volatile("nop");
    return x;
}
