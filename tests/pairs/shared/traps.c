#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

void emit(void *, int);
float weigh(void *);
void hook(void);
extern int verbose;

void store(unsigned *p, unsigned v) {
    if (v == 0) { *p = 0; return; }
    for (int i = 0; i < 1; i++) *p = v;
}

void emit_byte(unsigned char *p) { emit(p, *p); }

void store_weight(float *p) { *p = weigh(p); }

void store_verbose(int *p) { *p = verbose; }

struct packet { int n; char data[4]; };
char byte_at(struct packet *p, size_t i) { return p->data[i]; }

int copy_out(int *out, const int *p) { if (!out) return -1; *out = *p; return 0; }

int clear_and_get(int *cell, int *p) { *p = 0; return *cell; }

struct mixed { char a; long n; char b; };
long after_hook(struct mixed *p) { hook(); return p->n; }

int *boxed(int *p) { int *q = calloc(2, 4); q[0] = *p; return q; }

void signal_done(int *p, volatile int *flag) { *p = 1; *flag = 1; }

struct __attribute__((packed)) wire { uint32_t length; };
uint32_t wire_length(const struct wire **p) { return (*p)->length; }

void consume(int *a, int *p) { *p = *a; free(a); }
