/* Pointers that may lead into a global, or that an external function may have already. */
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

void notify(void);

uint32_t total;
void add_twice(const uint32_t *p) { total += *p; total += *p; }
void add_all(const uint32_t *p, size_t n) { for (size_t i = 0; i < n; i++) total += p[i]; }
void add_halves(const uint16_t *p) { total += *p; total += *p; }

static uint32_t hidden;
void hide_twice(const uint32_t *p) { hidden += *p; hidden += *p; }

static uint32_t shown;
void show_twice(const uint32_t *p) { shown += *p; shown += *p; }
void show_again(void) { show_twice(&shown); }

uint32_t slots[4];
void rotate_in(const uint32_t *p) { slots[3] = slots[2]; slots[2] = *p; }

extern uint32_t failures;
uint32_t fail(uint32_t *code) { *code = 1; return ++failures; }

uint32_t take(uint32_t *p) { uint32_t was = *p; notify(); return was; }
uint32_t peek(const uint32_t *p) { uint32_t was = *p; notify(); return was; }
void finish(uint32_t *p) { *p = 1; notify(); }

struct lamp { bool is_on; uint8_t level; };
uint8_t brightness(struct lamp *lamp) { notify(); return lamp->is_on ? lamp->level : 0; }

uint8_t scratch[8];
uint32_t load_and_clear(const void *p) {
    uint32_t word;
    __builtin_memcpy(&word, p, sizeof word);
    scratch[0] = 0;
    return word;
}

int clear_other(uint32_t *head, const uint32_t *other) {
    if (other == head) return -1;
    return *head = 0;
}
