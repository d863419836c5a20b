#include <assert.h>
#include <stdint.h>
#include <stdlib.h>

uint32_t spend(uint32_t funds, uint32_t price) {
    if (price > funds)
        abort();
    return funds - price;
}

void tick(uint8_t *clock) { ++*clock; }

uint32_t tenths(uint32_t percent) {
    assert(percent <= 100);
    return percent / 10;
}

uint32_t half(uint32_t x) { return x / 2; }
