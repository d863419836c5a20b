#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

/* Arithmetic that the processor gets through */

int32_t mix(int32_t hash, int32_t key) { return hash * 31 + key; }
uint32_t bit(uint32_t n) { return 1u << n; }
int32_t top(uint8_t byte) { return byte << 24; }
int32_t quotient(int32_t a, int32_t b) { return b ? a / b : 0; }
uint32_t too_far(uint32_t x) { return x << 32; }
uint32_t word_at(const uint32_t *words, uint8_t at) { return *(const uint32_t *)((const char *)words + at % 4); }

int32_t total(const int32_t *values, size_t n) {
    int32_t sum = 0;
    for (size_t i = 0; i < n; i++)
        sum += values[i];
    return sum;
}

int32_t triangle(uint32_t n) { return n ? triangle(n - 1) + (int32_t)n : 0; }

/* Memory beside what the caller was said to pass */

struct header { uint16_t kind, size; };
uint8_t payload(const struct header *h) { return h->size ? *(const uint8_t *)(h + 1) : 0; }
uint8_t entry(const uint8_t *table, uint8_t index) { return table[index]; }
uint8_t around(const uint8_t *centre, int8_t step) { return centre[step]; }
uint8_t unchecked(const uint8_t *table, size_t n, uint8_t index) { return table[index]; }
uint8_t last_of_pairs(const uint8_t *table, size_t pairs) { return pairs ? table[2 * pairs - 1] : 0; }

extern const uint8_t image_start;
uint8_t image_byte(uint8_t index) { return index ? (&image_start)[index] : 0; }

uint8_t local_entry(uint8_t index) {
    const uint8_t table[4] = {1, 2, 3, 4};
    return table[index];
}

/* Null */

uint32_t minutes(uint32_t seconds, uint32_t *rest) {
    if (rest)
        *rest = seconds % 60;
    return seconds / 60;
}

uint32_t either(const uint32_t *a, const uint32_t *b) { return a ? *a : b ? *b : 7; }
size_t length_or_zero(const char *s) { return s ? strlen(s) : 0; }
uint8_t counted(const uint8_t *p, const uint8_t *n) { return *n ? p[0] : 0; }
__attribute__((nonnull)) uint8_t promised(const uint8_t *p, size_t n) { return n ? *p : 0; }
uint8_t fallback(const uint8_t *p, const uint8_t *q) { return p ? *p : q[1]; }

/* Overlap */

void swap(uint32_t *a, uint32_t *b) {
    uint32_t first = *a;
    *a = *b;
    *b = first;
}

void swap_apart(uint32_t *restrict a, uint32_t *restrict b) { swap(a, b); }

void add_one(uint8_t *out, const uint8_t *in, size_t n) {
    for (size_t i = 0; i < n; i++)
        out[i] = in[i] + 1;
}

int is_same(const uint8_t *a, const uint8_t *b) { return a == b; }
void measure(const char *s, size_t *length) { *length = strlen(s); }
void copy(uint8_t *to, const uint8_t *from, size_t n) { memcpy(to, from, n); }

void halves(uint16_t *low, uint32_t *whole) {
    *low = 1;
    *whole = 2;
}

struct point { int32_t x, y; };

void transpose(struct point *out, const struct point *in) {
    out->x = in->y;
    out->y = in->x;
}

/* `third` is touched only where the other two overlap. */
uint8_t chained(uint8_t *first, const uint8_t *second, uint8_t *third) {
    uint8_t before = *second;
    *first = before + 1;
    if (*second == before)
        return 0;
    *third = 9;
    return *first;
}

/* Alignment */

uint32_t load(const void *p) {
    uint32_t word;
    memcpy(&word, p, sizeof word);
    return word;
}

uint32_t load_aligned(const uint32_t *p) { return *p; }

/* Arrays within the caller's memory */

struct queue { uint32_t head; uint8_t slots[8]; };
uint8_t queue_front(const struct queue *queue) { return queue->slots[queue->head]; }
uint8_t flat_cell(const uint8_t grid[2][4], uint8_t index) { return grid[0][index & 7]; }

/* Shared references to one object */

struct release { uint8_t major; uint32_t build; uint8_t minor; };
struct account { uint32_t balance; };
struct account closed_account;
struct ends { const uint32_t *from, *to; };

int is_rival(const struct release *one, const struct release *other) { return one != other && one->major == other->major; }
int same_build(const struct release *one, const struct release *other) { return one == other || one->build == other->build; }
int same_text(const char *one, const char *other) { return one == other || strcmp(one, other) == 0; }
int is_tail(const char *one, const char *other) { return one[0] && one + 1 == other; }
int same_start(const uint8_t *one, size_t one_len, const uint8_t *other, size_t other_len) { return one_len && other_len && one == other; }
int is_loop(const struct ends *ends) { return ends->from == ends->to; }
uint32_t balance_of(const struct account *account) { return account == &closed_account ? 0 : account->balance; }

void transfer(struct account *from, struct account *to, uint32_t amount)
{
    from->balance -= amount;
    to->balance += amount;
}

struct tally { uint32_t *hits; uint32_t *misses; };
uint32_t count_hit(const struct tally *t) { *t->hits += 1; return *t->misses; }

int is_within(const uint32_t *item, const uint32_t all[4]) {
    return (uintptr_t)item - (uintptr_t)all < 4 * sizeof *all;
}

int32_t share_of(const int32_t *bonus, int32_t sum, int32_t n) {
    int32_t share = sum / n;
    return bonus ? share & *bonus : 0;
}

uint32_t level_if(const uint32_t *level, int is_wanted) { return is_wanted ? *level : 0; }
__attribute__((nonnull)) uint32_t known_level_if(const uint32_t *level, int is_wanted) {
    return is_wanted ? *level : 0;
}

uint32_t untyped_word(const void *word) { return *(const uint32_t *)word; }
int is_word(const void *word) { return *(const uint8_t *)word && (uintptr_t)word % 4 == 0; }

struct limited { const uint32_t *limit; uint32_t value; };
uint32_t capped(const struct limited *l) { return l->limit && l->value > *l->limit ? *l->limit : l->value; }
