#include <stddef.h>
#include <stdint.h>
#include <string.h>

struct sensor { uint32_t id, reading; };

void refresh(struct sensor *s);
void inspect(const struct sensor *s);
void start(uint32_t *status);
void transmit(const uint8_t *bytes, size_t n);
void map(uintptr_t address);
void trace(const char *format, ...);
void finish(void);

uint32_t refreshed(struct sensor *s) { refresh(s); return s->reading; }
uint32_t inspected(struct sensor *s) { inspect(s); return s->reading; }
uint32_t mapped(uint32_t *word) { map((uintptr_t)word); return *word; }
uint8_t traced(const uint8_t *tag) { trace("%p", tag); return *tag; }

uint32_t request(void) {
    uint32_t status = 0;
    start(&status);
    finish();
    return status;
}

uint8_t send_tag(uint8_t tag) {
    uint8_t message[2] = {tag, 1};
    transmit(message, sizeof message);
    finish();
    return message[0];
}

uint32_t poll_rounds(uint32_t n) {
    uint32_t status = 0, sum = 0;
    for (uint32_t i = 0; i < n; i++) {
        start(&status);
        finish();
        sum += status;
    }
    return sum;
}

uint32_t started_late(uint32_t n) {
    uint32_t status = 0;
    for (uint32_t i = 0; i < n; i++)
        if (i == 1000000) start(&status);
    finish();
    return status;
}

void set_title(const char *title);
void set_level(int8_t level);

void entitle(void) { set_title("on"); }
void level(int8_t x) { set_level(x); }
