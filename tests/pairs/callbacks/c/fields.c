#include <stddef.h>

typedef void (*note_fn)(void *, int);

struct timer { int left; note_fn expired; void *user; };
struct parser { void *user; int depth; note_fn on_open, on_close; };
struct handler { note_fn call; void *data; };

void timer_tick(struct timer *t)
{
    if (t->left > 0 && --t->left == 0 && t->expired)
        t->expired(t->user, 1);
}

void timer_set(struct timer *t, note_fn expired, void *user)
{
    t->expired = expired;
    t->user = user;
}

void timer_set_function(struct timer *t, note_fn expired, void *user) { t->expired = expired; }

void timer_clear(struct timer *t) { t->expired = NULL; }

void parser_feed(struct parser *p, char c)
{
    if (c == '(')
        p->on_open(p->user, p->depth);
    else if (c == ')')
        p->on_close(p->user, p->depth);
}

void parser_set_open(struct parser *p, note_fn on_open, void *user)
{
    p->on_open = on_open;
    p->user = user;
}

void run(struct handler h, int x) { h.call(h.data, x); }

void (*hook)(int);

void fire_twice(int x)
{
    for (int i = 0; i < 2; i++)
        if (hook)
            hook(x);
}
