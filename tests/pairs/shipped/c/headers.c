#define _FORTIFY_SOURCE 2
#include <ctype.h>
#include <stdio.h>
#include <string.h>

int emit(int c) { return putchar(c); }
int fold(unsigned char c) { return tolower(c + 0); }
unsigned name_length(void) { return strlen(__FILE__); }

int first_two(const unsigned char *from, unsigned n) {
    unsigned char held[4] = {0};
    memcpy(held, from, n & 3);
    return held[0] + held[1];
}
