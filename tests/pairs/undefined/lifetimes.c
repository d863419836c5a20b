#include <stdint.h>
#include <stdlib.h>

int same(int x) { return x; }

int previous_round(int x) {
    int *previous = 0, seen = 0;
    for (int i = 0; i < 2; i++) {
        int local = x;
        if (previous) seen = *previous;
        previous = &local;
    }
    return seen;
}

int this_round(int x) {
    int *previous = 0, seen = 0;
    for (int i = 0; i < 2; i++) {
        int local = x;
        previous = &local;
        seen = *previous;
    }
    return seen;
}

/* The table is large, so the pointer is stored at an offset that stays symbolic. */
int previous_round_in_table(int x, uint16_t at) {
    int *table[1024], seen = 0;
    for (int i = 0; i < 2; i++) {
        int local = x;
        if (i) seen = *table[at % 1024];
        table[at % 1024] = &local;
    }
    return seen;
}

int literal_after_block(int x) {
    int *p;
    { p = &(int){x}; }
    return *p;
}

/* This one lives as long as the `for`. */
int literal_in_step(int x) {
    int i = 0, seen = 0;
    for (int *p = &x; i < 3; i++, p = &(int){*p}) seen = *p;
    return seen;
}

int array_after_block(int x) {
    int *p;
    { int array[(x & 3) + 1]; array[0] = x; p = array; }
    return *p;
}

unsigned array_in_each_round(unsigned rounds) {
    unsigned total = 0;
    for (unsigned i = 0; i < rounds; i++) {
        unsigned array[(i & 3) + 1];
        array[0] = 1;
        total += array[0];
    }
    return total;
}

int bypassed(int x) {
    int seen = 0;
    for (int i = 0; i < 2; i++) {
        switch (i) {
            int kept;
        case 0: kept = x; break;
        case 1: seen = kept;
        }
    }
    return seen;
}

int reuses_address(void) {
    char *first = malloc(8);
    uintptr_t address = (uintptr_t)first;
    free(first);
    return address == (uintptr_t)malloc(8);
}

int shares_address(void) {
    char *first = malloc(8), *second = malloc(8);
    int distance_is_zero = (uintptr_t)first - (uintptr_t)second + 1 == 1;
    free(first);
    free(second);
    return distance_is_zero;
}

static int is_at(const char *a, const char *b) { return a == b; }
int literals_overlap(void) { return is_at(&"unsigned"[2], "signed"); }
int literals_differ(void) { return is_at(&"unsigned"[2], "signer"); }

/* Paths that differ in a pointer stay apart, and each has its own size. */
int lie_close(int is_large) {
    static int small, large;
    int *kind = &small;
    size_t size = 16;
    if (is_large) kind = &large, size = 4096;
    char *first = malloc(size), *second = malloc(size);
    return (uintptr_t)second - (uintptr_t)first < 1024 && kind == &small;
}

int reads_successor(int x) {
    int *first = malloc(4);
    uintptr_t address = (uintptr_t)first;
    free(first);
    int *second = malloc(4);
    *second = ~x;
    return address == (uintptr_t)second ? *(int *)address : x;
}

int frees_successor(int x) {
    int *first = malloc(4);
    uintptr_t address = (uintptr_t)first;
    free(first);
    if (address != (uintptr_t)malloc(4)) return x;
    free((void *)address);
    return ~x;
}

int reads_without_successor(int x) {
    int *first = malloc(4);
    uintptr_t address = (uintptr_t)first;
    free(first);
    return x == 1 ? *(int *)address : x;
}
