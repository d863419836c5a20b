#include <stdint.h>
#include <stdlib.h>

struct fuel { uint32_t tank, burnt, left; unsigned long looks; int magic; };

uint32_t fuel_left(struct fuel *f) { f->looks++; return f->magic == 7 ? f->left : 0; }
void fuel_refill(struct fuel *f) { f->burnt = 0; f->left = f->tank; }
void fuel_drain(struct fuel *f) { f->tank = 0; f->left = -f->burnt; }

#define NO_SEAT 0xffff
struct ticket { uint16_t seat; int row; struct { int price; } sale; };

int ticket_is_standing(const struct ticket *t) { return t->seat == NO_SEAT; }
int ticket_row(const struct ticket *t) { return t->row < 0 ? t->sale.price : t->row; }

struct board { uint8_t side; int *cells; };

int board_corner(const struct board *b) { return b->side ? b->cells[2 * b->side - 1] : 0; }
void board_free(struct board *b) { free(b->cells); free(b); }

struct note { char *title; char *body; };

void note_free(struct note *n) { free(n->title); }

struct span { short *first, *past, *unused; };

long span_count(const struct span *s) { return s->past - s->first; }

struct bytes { uint8_t *at; size_t top, room; };
struct words { uint32_t *at; size_t top, room; };

int bytes_peek(const struct bytes *s) { return s->top ? s->at[s->top - 1] : -1; }
long words_peek(const struct words *s) { return s->top ? (long)s->at[s->top - 1] : -1; }
void bytes_free(struct bytes *s) { free(s->at); }
void words_free(struct words *s) { free(s->at); }
