#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>

char *hello_without_nul(void) {
    char *text = malloc(3);
    text[0] = 'h';
    text[1] = 'i';
    return text;
}

char *hello(void) {
    char *text = hello_without_nul();
    text[2] = 0;
    return text;
}

struct view { const uint8_t *bytes; size_t length; };

struct view empty_view(const uint8_t *bytes, size_t length) { return (struct view){bytes, 0}; }

struct view empty_view_without_length(const uint8_t *bytes, size_t length) {
    struct view view;
    view.bytes = bytes;
    return view;
}

bool is_turned(double angle) { return angle != 0; }

uint32_t share(uint32_t total, uint32_t parts) { return total / parts; }
bool is_below(int step) { return step < 0; }
bool is_below_but_minus_one(int step) { return step < -1; }
uint32_t next_id(uint32_t id) { return id ? id + 1 : 0; }

struct halves { uint8_t low; uint32_t high; };

bool split(uint32_t value, struct halves *out) {
    if (value) *out = (struct halves){value, value >> 8};
    return value;
}

bool split_and_clear(uint32_t value, struct halves *out) {
    out->high = 0;
    return split(value, out);
}

/* It is right for memory that is initialised. */
bool split_if_changed(uint32_t value, struct halves *out) {
    if (value && out->high != value >> 8) out->high = value >> 8;
    if (value) out->low = value;
    return value;
}

void number_all(uint16_t *out, size_t count) {
    for (size_t i = 0; i < count; i++) out[i] = i;
}

void number_all_but_last(uint16_t *out, size_t count) { number_all(out, count - (count > 2)); }

struct event {
    uint8_t kind;
    struct { int16_t x, y; };
    union { uint32_t word; uint8_t bytes[4]; };
};

void stamp(struct event *event) { event->word = event->y ^ event->kind; }
void stamp_with_x(struct event *event) { event->word = event->x ^ event->kind; }

enum suit { CLUBS, DIAMONDS, HEARTS, SPADES };
struct card { enum suit suit : 2; };
struct narrow_card { enum suit suit : 1; };

bool is_odd(struct card card) { return card.suit & 1; }
bool is_odd_in_one_bit(struct narrow_card card) { return card.suit; }
