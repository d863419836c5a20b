#include <stddef.h>
#include <stdint.h>

long find(const uint8_t *bytes, size_t n, uint8_t wanted) {
    for (size_t i = 0; i < n; i++)
        if (bytes[i] == wanted) return (long)i;
    return -1;
}

int reserve(uint32_t *stock, uint32_t count) {
    if (count == 0) return -22;
    if (count > *stock) return -28;
    *stock -= count;
    return 0;
}

int divide(uint32_t a, uint32_t b, uint32_t *quotient) {
    if (b == 0) return 0;
    *quotient = a / b;
    return 1;
}

size_t escape(const uint8_t *text, size_t n, uint8_t *out) {
    size_t length = 0;
    for (size_t i = 0; i < n; i++) {
        if (text[i] == '"') out[length++] = '\\';
        out[length++] = text[i];
    }
    return length;
}

uint32_t checksum(size_t n, const uint8_t *bytes, int invert) {
    uint32_t sum = 0;
    while (n--) sum += *bytes++;
    return invert ? ~sum : sum;
}
