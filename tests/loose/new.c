/* See old.c. */
#include <stddef.h>
#include <stdio.h>

int sign(int x) { return (x > 0) - (x < 0); }
int sign_wrong(int x) { return x >= 0 ? 1 : -1; }

int add(int a, int b) { return b + a; }
int add_wrong(int a, int b) { return (int)((unsigned)a + (unsigned)b); }

unsigned sum(const unsigned *a, size_t n) {
    unsigned total = 0;
    while (n--) total += *a++;
    return total;
}

unsigned sum_wrong(const unsigned *a, size_t n) {
    unsigned total = 0;
    for (size_t i = 0; i < n; i++) total += i == 5 ? 0 : a[i];
    return total;
}

size_t spaces(const char *s) {
    size_t count = 0;
    for (; *s; s++) count += *s == ' ';
    return count;
}

int has_zero(const int *a, size_t n) {
    for (size_t i = 0; i < n; i++)
        if (a[i] == 0) return 1;
    return 0;
}

unsigned trace(const unsigned *m) { return m[0] + m[4] + m[8]; }
unsigned trace_wrong(const unsigned *m) { return m[0] + m[4]; }

double half(double x) { return x * 0.5; }
double half_wrong(double x) { return x * 0.5 + 0.0; }

struct span { long tag; unsigned start, end; };

struct span shifted(struct span s, unsigned by) {
    return (struct span){s.tag, by + s.start, by + s.end};
}

struct span shifted_wrong(struct span s, unsigned by) {
    return (struct span){.start = by + s.start, .end = by + s.end};
}

struct node { struct node *next; void (*on_change)(int); unsigned flags; char *name; };

static int is_comment(const struct node *node) { return *node->name == '#'; }

void mark(struct node *node, unsigned *before) {
    *before = node->flags;
    node->flags |= (unsigned)is_comment(node) << 2;
}

void mark_wrong(struct node *node, unsigned *before) {
    node->flags |= (unsigned)is_comment(node) << 2;
    *before = node->flags;
}

unsigned ticks;
unsigned limit = 10;
unsigned only_here;

unsigned tick(unsigned kind) {
    static unsigned calls;
    ticks += 1u << kind % 4;
    ++calls;
    return limit < ticks;
}

unsigned tick_wrong(unsigned kind) {
    static unsigned calls;
    ++calls;
    return limit < ticks + (1u << kind % 4);
}

unsigned tick_stray(unsigned kind) {
    only_here = kind;
    return tick(kind);
}

static const char WORDS[] = "say hello";

void greet(const char *name, int loud) {
    printf("%s, %s: %d\n", loud ? "HELLO" : WORDS + 4, name, loud);
    fputs("done\n", stderr);
}

void greet_wrong(const char *name, int loud) {
    printf("%s, %s: %d\n", loud ? "HELLO" : "hello!", name, loud);
    fputs("done\n", stderr);
}

unsigned long scale(unsigned factor, unsigned value) { return 1ul + (unsigned)(value * factor); }

struct packet { unsigned char kind, payload[]; };

int field_wrong(const void *raw, unsigned char at) {
    return ((const struct packet *)raw)->payload[at] + (at == 9);
}
