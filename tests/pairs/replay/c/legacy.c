#include <assert.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

extern void set_gain(int channel, float gain, double offset);
extern int read_sensor(uint8_t *two_bytes);
extern _Noreturn void fatal(int code);
extern uint32_t external_ticks;

inline uint8_t halve(uint8_t x) { return x / 2; }

uint8_t half(uint8_t x) { return halve(x); }
uint8_t same(uint8_t x) { return x; }
uint8_t checked(uint8_t x) { assert(x != 7); return x; }
uint8_t gives_up(uint8_t x) { if (x == 7) fatal(1); return x; }
uint8_t chatty(uint8_t x) { if (x == 7) puts("seven"); return x; }
void mute(int channel) { set_gain(channel, 0.0f, 1.5); }
uint8_t sensor(void) { uint8_t bytes[2] = {0, 0}; read_sensor(bytes); return bytes[1]; }
uint32_t tick(void) { return ++external_ticks; }
uint32_t next_id(void) { static uint32_t id; return id++; }
const char *answer(_Bool yes) { return yes ? "yes" : "no"; }

uint32_t *boxed(uint32_t x) {
    uint32_t *box = malloc(sizeof *box);
    *box = x;
    return box;
}

uint8_t past_table(uint8_t x) {
    static const uint8_t table[4] = {0, 1, 2, 3};
    return x <= 4 ? table[x] : x;
}

uint8_t past_heap(uint8_t x) {
    uint8_t *bytes = malloc(255);
    bytes[x] = x;
    x = bytes[x];
    free(bytes);
    return x;
}

uint8_t out_of_scope(uint8_t x) {
    uint8_t *chosen = &x;
    if (x == 7) {
        uint8_t inner = x;
        chosen = &inner;
    }
    return *chosen;
}

uint8_t adds_unset(uint8_t x) {
    uint8_t unset;
    return x == 7 ? x + unset : x;
}

uint8_t frees_stack(uint8_t x) { if (x == 7) free(&x); return x; }
uint8_t writes_literal(uint8_t x) { if (x == 7) *(char *)"seven" = 0; return x; }
uint8_t unreachable(uint8_t x) { if (x == 7) __builtin_unreachable(); return x; }
int leading_zeros(uint32_t x) { return __builtin_clz(x); }
