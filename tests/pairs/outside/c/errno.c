#include <errno.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

int probe(void);

int digit(int c) {
    if (c < '0' || c > '9') {
        errno = EINVAL;
        return -1;
    }
    return c - '0';
}

int clears(int x) { errno = 0; return x; }

int clears_or_fails(int x) {
    errno = x < 0 ? EDOM : 0;
    return x;
}

int probes(int x) {
    if (x < 0) {
        errno = EINVAL;
        return -1;
    }
    return probe();
}

int keeps(void) {
    int saved = errno, result = probe();
    errno = saved;
    return result;
}

size_t count(const uint8_t *bytes, size_t n) {
    size_t found = 0;
    for (size_t i = 0; i < n; i++) {
        if (bytes[i] == 0 && i > 100000) errno = E2BIG;
        found += bytes[i] == 0;
    }
    return found;
}

void copies_code(int code) { memcpy(&errno, &code, sizeof code); }
void fills_code(int code) { memset(&errno, 1, sizeof code); }
