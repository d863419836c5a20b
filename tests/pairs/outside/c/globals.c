#include <stdint.h>

#include "gain.h"

void run_hooks(void);

static uint32_t seed = 12345;
struct limits { uint8_t low; uint32_t high; } limits = {1, 9};
uint32_t opened = 3;
const uint8_t primes[4] = {2, 3, 5, 7};

uint32_t roll(void) { return seed = seed * 5 + 1; }
uint32_t span(void) { return limits.high - limits.low; }
uint32_t open_one(void) { return ++opened; }
void open_and_tell(void) { opened++; run_hooks(); }
uint8_t prime(uint32_t n) { return primes[n % 4]; }
uint32_t amplify_here(uint32_t sample) { return amplify(sample); }

static uint32_t epoch;

__attribute__((constructor)) static void start(void) { epoch = 1970; }
uint32_t year(void) { return epoch; }
