#include <stddef.h>
#include <stdint.h>

void note(uint32_t event);

uint32_t noted(uint32_t x) {
    note(x);
    return x + 1;
}

void copy_two(uint8_t *to, const uint8_t *from) {
    to[0] = from[0];
    to[1] = from[1];
}

uint8_t first(const uint8_t *p, size_t n) { return n ? p[0] : 0; }

struct view {
    const uint8_t *bytes;
    size_t len;
};

size_t length(const struct view *view) { return view->len; }

int32_t doubled(int32_t x) { return x * 2; }
