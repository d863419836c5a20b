#include <alloca.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stddef.h>
#include <string.h>

#include "case.h"

CASE(integers)
{
    u64 h = 0;
    int x = a, y = b;

    SEE(a + b), SEE(a - b), SEE(a * b), SEE(a & ~b), SEE(a | b), SEE(-a), SEE(!a), SEE((char)a);
    SEE(a << b % 64), SEE(a >> b % 64), SEE(x >> (b & 31)), SEE((x & 255) << (b & 15));
    SEE(x < y), SEE(x >= y), SEE(a <= b), SEE(a > b), SEE(x != y), SEE((long)x * y);
    if (b)
        SEE(a / b), SEE(a % b);
    if (y != 0 && y != -1)
        SEE(x / y), SEE(x % y);
    return h;
}

CASE(wide_integers)
{
    unsigned __int128 product = (unsigned __int128)a * b + ((unsigned __int128)0xfedcba9876543210u << 64);
    __int128 negative = -(__int128)a;

    return mix(mix(product >> 64, product / (b | 1)), negative >> b % 128);
}

CASE(builtins)
{
    u64 h = 0, carry;
    int small;
    signed char tiny;

    SEE(__builtin_popcountll(a)), SEE(__builtin_parity(a)), SEE(__builtin_ffsll(a));
    SEE(__builtin_bswap64(a)), SEE(__builtin_bswap16(a)), SEE(__builtin_bitreverse32(a));
    SEE(__builtin_rotateleft32(a, b)), SEE(__builtin_rotateright64(a, b)), SEE(__builtin_clrsb(a));
    SEE(__builtin_add_overflow((int)a, (int)b, &small)), SEE(small);
    SEE(__builtin_mul_overflow((int64_t)a, b, &tiny)), SEE(tiny);
    SEE(__builtin_sub_overflow(a, b, &carry)), SEE(carry);
    SEE(__builtin_expect(a < b, 1)), SEE(__builtin_constant_p(a)), SEE(__builtin_abs((short)a));
    __builtin_prefetch(&h);
    if (a)
        SEE(__builtin_clzll(a)), SEE(__builtin_ctzll(a));
    return h;
}

CASE(floats)
{
    u64 h = 0;
    double x = as_double(a), y = as_double(b);
    float z = as_float(a);

    SEE(bits(x + y)), SEE(bits(x - y)), SEE(bits(x * y + x)), SEE(bits(x / y)), SEE(bits(-z * z));
    SEE(bits((float)x)), SEE(bits(a)), SEE(bits((float)(int64_t)b));
    SEE(x < y), SEE(x <= y), SEE(x > y), SEE(x >= y), SEE(x == y), SEE(x != y), SEE(!z);
    SEE(__builtin_islessgreater(x, y)), SEE(__builtin_isunordered(x, y));
    SEE(__builtin_isnan(x)), SEE(__builtin_isinf(x)), SEE(__builtin_isfinite(z));
    SEE(__builtin_isnormal(x)), SEE(__builtin_isnormal(z)), SEE(!!__builtin_signbit(x));
    SEE(__builtin_fpclassify(0, 1, 2, 3, 4, x));
    if (x > -1e18 && x < 1e18)
        SEE((int64_t)x);
    return h;
}

struct flags {
    unsigned low : 3;
    int middle : 11;
    _Bool set : 1;
    u64 high : 40;
};

struct __attribute__((packed)) header {
    char kind;
    uint32_t length;
    int odd : 20;
};

CASE(bit_fields_and_unions)
{
    struct flags f;
    struct header p = {a, b, a};
    union { u64 word; unsigned char bytes[8]; short halves[4]; } u = {a};

    f.low = a, f.middle = b, f.set = a & b, f.high = b;
    f.low++;
    u.bytes[b % 8] ^= f.low;
    return mix(mix(f.middle + f.set, f.high), mix(u.halves[a % 4], p.kind + p.length + p.odd));
}

struct pair { float x, y; };
struct mixed { char tag; double value; };
struct large { u64 words[5]; const short last; };
struct three { char bytes[3]; };

static struct pair swapped(struct pair p) { return (struct pair){p.y, p.x}; }
static struct mixed doubled(struct mixed m) { return m.value *= 2, m; }
static struct large changed(struct large l) { return l.words[2]++, l; }
static struct three rotated(struct three t) { return (struct three){{t.bytes[1], t.bytes[2], t.bytes[0]}}; }

CASE(structs_by_value)
{
    u64 h = 0;
    struct large before = {{a, b, a ^ b}, 7}, after = changed(before);
    struct mixed m = doubled((struct mixed){a, b}), *same = &m;

    m = *same;
    SEE(bits(swapped((struct pair){a, b}).x)), SEE(m.tag), SEE(bits(m.value));
    SEE(before.words[2]), SEE(after.words[2]), SEE(after.words[4] + after.last);
    SEE(rotated((struct three){{a, b, 3}}).bytes[a % 3]);
    return h;
}

static u64 add(u64 a, u64 b) { return a + b; }
static u64 renamed(u64 a, u64 b) __attribute__((alias("add")));
static const char text[] = "abcdefgh";
static const struct { u64 (*apply)(u64, u64); const char *name; } table[] = {
    {add, text + 3}, {mix, "mix"}, {renamed, &text[6]},
};
static short sparse[100] = {[1] = 5, [2] = -7};

CASE(tables_and_function_pointers)
{
    void *(*volatile fill)(void *, int, size_t) = memset;
    u64 filled;

    fill(&filled, a, sizeof filled);
    return table[a % 3].apply(filled, b) + table[b % 3].name[1] + sparse[a % 100];
}

static u64 gather(const char *kinds, va_list list)
{
    u64 h = 0;

    for (; *kinds; kinds++)
        switch (*kinds) {
        case 'i': SEE(va_arg(list, int)); break;
        case 'd': SEE(bits(va_arg(list, double))); break;
        case 's': SEE(*va_arg(list, const char *)); break;
        case 'm': SEE(bits(va_arg(list, struct mixed).value)); break;
        case 'l': SEE(va_arg(list, struct large).words[1]); break;
        }
    return h;
}

static u64 twice(const char *kinds, ...)
{
    va_list list, copy;

    va_start(list, kinds);
    va_copy(copy, list);
    u64 h = gather(kinds, list) + 3 * gather(kinds, copy);
    va_end(copy);
    va_end(list);
    return h;
}

CASE(variadic)
{
    return twice("") + twice("idsmliiiiii", (char)a, (float)b, text, (struct mixed){1, a},
                             (struct large){{a, b}}, 1, 2, 3, 4, 5, (int)b);
}

CASE(variable_length_arrays)
{
    u64 h = 0;

    for (size_t rows = 1; rows <= a % 3 + 1; rows++) {
        size_t columns = b % 4 + 1;
        unsigned grid[rows][columns], *extra = alloca(columns * sizeof *extra);

        for (size_t i = 0; i < rows * columns; i++)
            grid[i / columns][i % columns] = extra[i % columns] = a >> i;
        SEE(grid[rows - 1][a % columns] + extra[0] + sizeof grid);
    }
    return h;
}

CASE(control_flow)
{
    u64 h = 0;
    int n = a % 7;

    switch (b % 5) {
        do {
        case 0: SEE(1);
        case 1 ... 2: SEE(n && b & 8 ? 2 : 3);
            if (h % 5 == 0)
                goto done;
        default: SEE(n || a & 16);
        } while (n-- > 0);
    }
done:
    return h;
}

struct record { int id; short items[4]; char tail[1]; };

CASE(pointers)
{
    union { struct record record; char room[32]; } storage = {.room = {0}};
    struct record *r = &storage.record;
    short *end = &r->items[4], *beyond = r->items + 9;
    int grid[2][3] = {{1, 2, 3}, {4, 5, 6}}, *past = &grid[2][0];
    _Alignas(16) char buffer[32];
    char *aligned = (char *)(((uintptr_t)(buffer + b % 16) + 15) & ~(uintptr_t)15);

    end[-1] = a, beyond[-9] = b, r->tail[a % 8] = 9;
    struct record *owner = (struct record *)((char *)&r->items[0] - offsetof(struct record, items));
    return mix(owner->items[b % 4] + r->tail[3], past[-1] + (aligned - buffer) + (end > r->items));
}

typedef uint32_t lanes __attribute__((vector_size(16)));

CASE(vectors)
{
    lanes v = {a, b, a >> 32, 7}, w = __builtin_shufflevector(v, v * v, 5, 0, 7, 2);

    w[a % 4] += 1;
    v = (v < w) & (v ^ w >> 3);
    return mix((unsigned __int128)v >> 40, w[b % 4]);
}

CASE(atomics_and_barriers)
{
    _Atomic u64 shared = a;
    u64 expected = b, h = 0;

    SEE(atomic_fetch_add(&shared, b)), SEE(atomic_fetch_xor(&shared, 5)), SEE(atomic_exchange(&shared, a));
    SEE(atomic_compare_exchange_strong(&shared, &expected, 3)), SEE(expected), SEE(shared);
    SEE(__atomic_fetch_max(&expected, b, __ATOMIC_SEQ_CST)), SEE(__sync_fetch_and_nand(&expected, a));
    atomic_thread_fence(memory_order_seq_cst);
    __asm__ volatile("" : "+r"(expected) : "r"(a) : "memory");
    return mix(h, expected);
}

inline u64 without_external_body(u64 x) { return x * 3; }

static int old_style(c, f)
char c;
float f;
{
    return c + (f > 3);
}

CASE(older_and_newer_definitions) { return without_external_body(a) + old_style((int)a, (double)b); }

/* clang keeps such a run in one 128-bit integer, whose alignment LLVM 18 changed. */
CASE(long_run_of_bit_fields)
{
    struct { u64 before; unsigned p : 32, q : 32, r : 32, s : 32; u64 after; } all = {a, a, b, 3, 4, b};
    u64 words[4], h = 0;

    __builtin_memmove(words, &all, sizeof words);
    return SEE(words[1]), SEE(words[2]), SEE(words[3]), SEE(all.q), SEE(all.after);
}

/* This run is one integer of 200 bits, and its fields straddle the words of that. */
CASE(run_of_bit_fields_beyond_a_register)
{
    struct __attribute__((packed)) { int p : 29, q : 31; long r : 41; u64 s : 63; int t : 27; unsigned u : 9; } all;
    u64 h = 0;

    all.r = a, all.t = b;
    SEE(all.r), SEE(all.t);
    all.p = all.u = -3, all.s = a ^ b;
    SEE(all.q = b), SEE(all.s++), SEE(all.r ^= b);
    return SEE(all.p), SEE(all.q), SEE(all.r), SEE(all.s), SEE(all.t), SEE(all.u);
}
