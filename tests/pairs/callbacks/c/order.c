#include <stddef.h>

typedef void (*note_fn)(int, void *);

int twice(int (*f)(int), int x) { return f(f(x)); }

void bracket(int x, note_fn open, void *a, note_fn close, void *b)
{
    open(x, a);
    close(x, b);
}

void bracket_with_a_slip(int x, note_fn open, void *a, note_fn close, void *b)
{
    open(x, a);
    close(x, a);
}

void bracket_shared(int x, note_fn open, note_fn close, void *user)
{
    if (open)
        open(x, user);
    close(x, user);
}

void bracket_data_first(int x, void *a, note_fn open, void *b, note_fn close)
{
    open(x, a);
    close(x, b);
}

void if_data(int x, note_fn note, void *user)
{
    if (note && user)
        note(x, user);
}

void unguarded(int x, note_fn note, void *user) { note(x, user); }

void unless_same(int x, void (*a)(int), void (*b)(int))
{
    a(x);
    if (a != b)
        b(x);
}

static int identity(int x) { return x; }

int or_default(int (*f)(int), int x) { return (f ? f : identity)(x); }

int unless_default(int (*f)(int), int x) { return f == identity ? 0 : f(x); }

int count(const int *items, size_t n, int (*keep)(int, void *), void *user)
{
    int total = 0;
    for (size_t i = 0; i < n; i++)
        if (keep(items[i], user))
            total = 1;
    return total;
}

int both(int x, int (*keep)(int)) { return keep(x) & 1; }

double midpoint(double (*f)(double, int), double x) { return f(x, 2); }

int level;

void set_and_tell(int x, void (*tell)(void))
{
    level = x;
    tell();
}
