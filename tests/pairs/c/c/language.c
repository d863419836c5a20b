#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

struct lanes { uint8_t left[4], right[4]; };

uint8_t left_lane(const struct lanes *lanes, uint8_t index) { return lanes->left[index & 7]; }

uint32_t word_at(const uint32_t *words, size_t index) { return words[index]; }

uint32_t shifted(uint32_t value, uint64_t amount) { return value >> amount; }

int32_t top_bit(_Bool set) { return set ? 1 << 31 : 0; }

static uint32_t total(int count, ...)
{
    va_list list;
    uint32_t sum = 0;

    va_start(list, count);
    while (count--)
        sum += va_arg(list, uint32_t);
    va_end(list);
    return sum;
}

uint32_t first_few(uint8_t count, uint32_t a, uint32_t b) { return total(count & 3, a, b, 100u); }

uint8_t last_reversed(const uint8_t *bytes, size_t length)
{
    uint8_t reversed[length];

    for (size_t i = 0; i < length; i++)
        reversed[length - 1 - i] = bytes[i];
    return length ? reversed[length - 1] : 0;
}

uint32_t hidden(uint32_t value)
{
    __asm__("" : "+r"(value));
    if (value == 7)
        __asm__ volatile("nop");
    return value + 1;
}

static struct gear { int ratio; } low = {3}, high = {8};
static struct gear *gears[] = {&low, &high};

int ratio(_Bool fast) { return gears[fast]->ratio; }

int narrow_product(int32_t a, int32_t b)
{
    int16_t product;

    return __builtin_mul_overflow(a, b, &product) ? -1 : product;
}
