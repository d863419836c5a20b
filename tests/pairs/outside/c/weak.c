#include <stdint.h>

__attribute__((weak)) uint32_t board_offset(void) { return 0; }
__attribute__((weak)) const uint32_t board_scale = 2;

static void ignore(uint32_t line) { (void)line; }
void on_line(uint32_t line) __attribute__((weak, alias("ignore")));

uint32_t address(uint32_t base) { return base + board_offset(); }
uint32_t scaled(uint32_t x) { return x * board_scale; }
void dispatch(uint32_t line) { on_line(line); }
