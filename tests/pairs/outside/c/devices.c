#include <stddef.h>
#include <stdint.h>

extern volatile uint32_t WATCHDOG;
void settle(void);

void pulse(volatile uint32_t *reg) { *reg = 1; *reg = 0; }
void reset(volatile uint32_t *restrict reg) { *reg = 1; settle(); }
uint16_t pop_word(volatile uint8_t *fifo) { uint8_t high = *fifo; return high << 8 | *fifo; }
void await(volatile uint32_t *status) { while (!(*status & 1)) {} }
void feed(void) { WATCHDOG = 0x55; WATCHDOG = 0xaa; }

void wipe(void *p, size_t n) {
    volatile unsigned char *bytes = p;
    for (size_t i = 0; i < n; i++) bytes[i] = 0;
}

static volatile uint32_t port __attribute__((section(".ports"))), ticks;

void strobe_port(void) { port = 1; port = 0; }
void strobe(void) { ticks = 1; ticks = 0; }
