#include <assert.h>
#include <stdint.h>

int bit(uint8_t x) {
    assert(x < 2);
    return x;
}

uint32_t load_into_unset(const uint8_t *bytes) {
    uint32_t word;
    for (int i = 0; i < 4; i++) word = word << 8 | bytes[i];
    return word;
}

uint32_t load(const uint8_t *bytes) {
    uint32_t word = 0;
    for (int i = 0; i < 4; i++) word = word << 8 | bytes[i];
    return word;
}

int set_flag_in_unset(int x) {
    unsigned flags;
    if (x != 9) flags = 0;
    flags |= 4;
    return flags & 4;
}

int set_bit_field_in_unset(int x) {
    struct { unsigned low : 3, high : 5; } fields;
    fields.low = x;
    fields.low |= 4;
    return fields.low & 4;
}

static int mostly_one(int x) {
    if (x != 9) return 1;
}

int store_missing_result(int x) {
    int unused = mostly_one(x);
    return 1;
}

int ignore_missing_result(int x) {
    mostly_one(x);
    return 1;
}
