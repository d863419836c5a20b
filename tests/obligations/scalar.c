/* Each kind of obligation, verified and then just missed. See tests/suite/obligations.rs. */
#include <assert.h>
#include <stdlib.h>
#include <string.h>

unsigned quotient(unsigned a, unsigned b) {
    unsigned guarded = b > 0 ? a / b : 0; //~ division VERIFIED
    unsigned constant = a / 3;            //~ division VERIFIED
    unsigned bare = a % b;                //~ division FAILED b = 0
    return guarded + constant + bare + a / b; //~ division VERIFIED
}

int successor(int x, int y) {
    if (x < 2147483647) x = x + 1;  //~ overflow VERIFIED
    if (y <= 2147483647) y = y + 1; //~ overflow FAILED y = 2147483647
    return x ^ y;
}

unsigned shifted(unsigned n) {
    unsigned bits = n < 32 ? 1u << n : 0; //~ shift VERIFIED
    bits ^= n << 3;                       //~ shift VERIFIED
    return n <= 32 ? bits >> n : 0;       //~ shift FAILED n = 32
}

int truncated(float f) {
    if (f > -1e9f && f < 2147483648.0f) return (int)f;  //~ conversion VERIFIED
    if (f > -1e9f && f <= 2147483648.0f) return (int)f; //~ conversion FAILED
    return 0;
}

void asserted(unsigned char x) {
    assert(x < 256); //~ assert VERIFIED
    assert(x < 255); //~ assert FAILED x = 255
    assert(x < 255); //~ assert VERIFIED
    assert(x != 7);  //~ assert FAILED x = 7
    if (x == 7) abort(); //~ abort VERIFIED
    if (x == 8) abort(); //~ abort FAILED x = 8
}

int dead(int x) {
    if (x > 5 && x < 3) return 1 / (x - x); //~ division VERIFIED
    return 0;
}

int looked_up(unsigned i, unsigned j) {
    int table[4] = {1, 2, 3, 4};
    int first = i < 4 ? table[i] : 0;       //~ bounds VERIFIED
    return j <= 4 ? table[j] ^ first : 0;   //~ bounds FAILED j = 4
}

int followed(int x) {
    int *p = NULL;
    p = (int *[]){NULL, &x}[x > 0];
    if (x > 0 && *p == 2) return 2; //~ bounds VERIFIED
    return x >= 0 ? *p : 0;         //~ null FAILED x = 0
}

int initialised(int x) {
    int y;
    if (x > 0) y = x;
    if (x > 1 && y == 3) return 1;  //~ initialisation VERIFIED
    if (x >= 0 && y == 4) return 2; //~ initialisation FAILED x = 0
    return 0;
}

int freed(int x) {
    int *p = calloc(1, sizeof *p);
    if (x > 3) free(p);
    if (x == 3) return *p; //~ lifetime VERIFIED
    if (x == 4) return *p; //~ lifetime FAILED x = 4
    return 0;
}

char copied(unsigned char n) {
    char bytes[16] = "0123456789abcde";
    if (n <= 4) memcpy(bytes, bytes + 4, n); //~ overlap VERIFIED
    if (n <= 5) memcpy(bytes, bytes + 4, n); //~ overlap FAILED n = 5
    return bytes[0];
}

int refused(unsigned x) {
    if (x == 1) __asm__ volatile("hlt"); //~ unsupported UNKNOWN
    return 100 / (x | 1);                //~ division UNKNOWN
}

struct { int low; float high; } range;

void in_range(void) {
    assert(range.low != -3 || range.high != 1.5f); //~ assert FAILED range = { low: -3, high: 1.5 }
}
