#include <stdint.h>

static uint32_t gain = 1;

static inline uint32_t amplify(uint32_t sample) { return sample * gain; }
