/* Memory that an external function is given, and what it may do with it. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "err.h"

void show(const char *text);
void update(uint32_t *value);
void adopt(uint32_t *value);
void tick(void);

void greet(const char *name) { show(name); }
const char *same_name(const char *name) { return name; }
void update_zero(void) { uint32_t value = 0; update(&value); }
void give_away(uint32_t x) { uint32_t *p = malloc(sizeof *p); *p = x; adopt(p); exit(1); }
int complain(int x) { if (x < 0) { err(1, "negative"); return -1; } return x; }
uint32_t ratio(uint32_t a, uint32_t b) { return a / b; }
int first_of(const char *text) { return text[0]; }
uint32_t *boxed(uint32_t x) { uint32_t *p = malloc(sizeof *p); *p = x; return p; }
uint32_t *boxed_pair(uint32_t x) { uint32_t *p = calloc(2, sizeof *p); *p = x; return p; }

uint8_t buffered(uint8_t *bytes) {
    FILE *file = fmemopen(bytes, 4, "w");
    bytes[0] = 0;
    fclose(file);
    return bytes[0];
}

uintptr_t descriptor;
uint32_t transfer(uint32_t *status) {
    *status = 0;
    descriptor = (uintptr_t)status | 1;
    tick();
    return *status;
}

struct extent { uint32_t first, last; } window;
void open_window(void) { window.first = 1; window.last = 2; }

void send_words(const unsigned *);
void send_words_of(unsigned x) { send_words(&x); }
