#include <stdint.h>
#include <stdio.h>

void take(const void *);
const char *last_name(void);

void take_block(void) { _Alignas(16) uint8_t block[32] = {0}; take(block); }
void take_bytes(void) { uint8_t block[32] = {0}; take(block); }
void take_words(void) { uint32_t block[8] = {0}; take(block); }
void take_table(void) { static _Alignas(16) const uint8_t table[32] = {0}; take(table); }
void take_plain_table(void) { static const uint8_t table[32] = {0}; take(table); }

char name[2];

void show_name(void) {
    const char *text = last_name();
    name[0] = 'a';
    printf("%d %s", 1, text);
    name[0] = 0;
}

const uint32_t default_mode = 3;

const uint32_t *own_mode(void) { return &default_mode; }
const uint32_t *copied_mode(void) { return &default_mode; }

static const uint32_t vacant = 0, deleted = 0, unset = 7, fallback = 9;

int is_unset(const uint32_t *p) { return p == &unset; }
const uint32_t *marker(int was_used) { return was_used ? &deleted : &vacant; }
const uint32_t *initial(void) { return &unset; }
const uint32_t *usual(void) { return &fallback; }

static _Alignas(16) uint8_t arena[32];
static uint8_t plain_arena[32];

uint8_t *allot(void) { return arena; }
uint8_t *allot_plain(void) { return plain_arena; }
