#include <stdint.h>

typedef uint64_t u64;

#define CASE(name) u64 name(u64 a, u64 b)

static u64 mix(u64 hash, u64 value) { return (hash ^ value ^ hash >> 29) * 0x9e3779b97f4a7c15u + 1; }

/* Each case folds what it sees into `h`. */
#define SEE(value) (h = mix(h, (value)))

static double as_double(u64 bits) { return (union { u64 bits; double number; }){bits}.number; }
static float as_float(u64 bits) { return (union { uint32_t bits; float number; }){bits}.number; }

/* All NaNs are alike. */
static u64 bits(double x) { return x != x ? 1 : (union { double number; u64 bits; }){x}.bits; }
