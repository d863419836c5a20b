#include <math.h>
#include <stdint.h>
#include <string.h>

static uint32_t bits(float x) { return (union { float number; uint32_t bits; }){x}.bits; }

uint32_t bits_of_sum(float a, float b) { return bits(a + b); }
int nan_is_positive(float x) { return x - x == 0 || !signbit(x - x); }
int constant_nan_is_positive(void) { float zero = 0; return copysignf(1, zero / zero) > 0; }
int number_is_positive(float x) { return x - x != 0 || !signbit(x - x); }

int truth(uint8_t byte) {
    _Bool flag;
    memcpy(&flag, &byte, 1);
    return flag;
}

uint8_t low_of_unset(uint8_t byte) {
    uint32_t word;
    memcpy(&word, &byte, 1);
    return word;
}

uint8_t copy_of_unset(uint8_t byte) {
    uint8_t unset[2], copy[2];
    unset[0] = byte;
    for (int i = 0; i < 2; i++) {
        int held = unset[i];
        copy[i] = held;
    }
    return copy[0];
}

uint32_t same(uint32_t x) { return x; }
uint32_t through_float(uint32_t x) { return ((uint32_t(*)(float))same)((union { uint32_t bits; float number; }){x}.number); }

void report(float value);
void reports(float value) { report(value); }

struct padded { uint8_t tag; uint32_t value; };
int equal(const struct padded *a, const struct padded *b) { return !memcmp(a, b, sizeof *a); }
int equal_tags(const struct padded *a, const struct padded *b) { return !memcmp(a, b, 1); }
size_t text_length(const struct padded *a) { return strlen((const char *)a); }

struct padded saved;
int saved_is_blank(void) { return !memcmp(&saved, "\0\0\0", 4); }

struct view { const uint8_t *data; size_t len; };
struct view nothing(size_t len) { return (struct view){NULL, len}; }

void store(const uint32_t *word);
void stores_sum(float a, float b) { store(&(uint32_t){bits(a + b)}); }

float steps(uint32_t word, uint32_t n) { return n ? -steps(word, n / 2) : word >> 31; }
float steps_of_sum(float a, float b, uint32_t n) { return steps(bits(a + b), n); }
double scaled_by_sum(float a, float b) { return ldexp(1, bits(a + b)); }

int flips_late(float s, unsigned long n) {
    for (unsigned long i = 0; i < n; i++)
        if (i == 1u << 30) s = -s * 2.0f;
    return __builtin_signbit(s) != 0;
}

float halved(float s, unsigned long n) {
    for (unsigned long i = 0; i < n; i++) s /= 2.0f;
    return s;
}
