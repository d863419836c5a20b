/* Functions that use memory of which no declaration speaks. NAME_wrong differs from NAME only there. */
#include <stddef.h>
#include <string.h>

struct point { unsigned x, y; };
struct header { int length; };
struct outer { unsigned key; struct point inner; };
struct text { const unsigned char *at; size_t length; };

static struct point *next(struct point **cursor) { return (*cursor)++; }

#define BOTH(name, parameters, body)                        \
    unsigned name parameters { const unsigned V = 0; body } \
    unsigned name##_wrong parameters { const unsigned V = 1; body }

BOTH(walk, (struct point *a, int two), next(&a); return two ? next(&a)->x + V : 0;)
BOTH(trailer, (struct header *h), return h->length > 0 ? *(unsigned char *)(&h->length + 1) + V : 0;)
BOTH(declared, (const unsigned a[4], unsigned char i), return a[i] + (i > 3) * V;)
BOTH(second, (const char *s, int two), size_t n = strlen(s); return two ? s[n + 1] + V : 0;)
BOTH(prefix, (const unsigned char *s, int c), return c ? s[-1] + V : 0;)
BOTH(indexed, (const unsigned *a, int i), return a[i] + (i < 0) * V;)
BOTH(container, (struct point *p),
     return p->x ? 0 : ((struct outer *)((char *)p - offsetof(struct outer, inner)))->key + V;)
BOTH(unget, (struct text *t, int c), return c ? t->at[-1] + V : 0;)

unsigned *table;

BOTH(lazy, (void), return table ? 7 : V;)
BOTH(absent, (struct text *t), return t->at ? t->at[0] : V;)
BOTH(total, (struct text *t), unsigned sum = 0;
     for (size_t i = 0; i < t->length; i++) sum += t->at[i] + (i == 2) * V;
     return sum;)

/* Data that lies over the padding of a struct, or over a `_Bool`. */
struct packet { unsigned length; unsigned char kind, data[]; };
struct flagged { _Bool ok; unsigned char data[]; };
struct queue { struct packet *first; };

BOTH(payload, (struct packet *p), return p->length ? p->data[0] + V : 0;)
BOTH(flagged, (struct flagged *p), return p->data[0] == 7 ? V : 0;)
BOTH(queued, (struct queue *q), if (q->first) q->first->data[0] = V; return 0;)

struct tagged { unsigned char kind; unsigned length; };

BOTH(behind, (struct tagged *t), ((unsigned char *)(t + 1))[1] = V; return 0;)

/* One side alone follows the pointer. */
static unsigned length_of(struct text *t) { return t->length; }
unsigned nothing(struct text *t) { return 0; }
BOTH(unused_length, (struct text *t), return length_of(t) * V;)

/* A parameter hides a global. */
unsigned level;
static unsigned global_level(void) { return level; }
BOTH(hidden, (unsigned level), return V ? level : global_level();)

/* No enumerator has both bits. */
enum access { READ = 1, WRITE = 2 };
BOTH(both_flags, (const enum access *mode), return V && *mode == (READ | WRITE);)

/* A late round leaves a field of a padded element unset, and one side reads it after the loop. */
static void spoil(struct tagged *t, size_t n) {
    unsigned unset;
    for (size_t i = 0; i < n; i++) {
        t[i].length ^= t[i].kind;
        if (i == 70) __builtin_memcpy(&t[i].length, &unset, sizeof unset);
    }
}
unsigned reads_spoilt(struct tagged *t, size_t n) { spoil(t, n); return n > 70 ? t[70].length * 0 : 0; }
unsigned leaves_spoilt(struct tagged *t, size_t n) { spoil(t, n); return 0; }
