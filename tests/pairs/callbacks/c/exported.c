#include <stddef.h>

typedef int (*visit_fn)(const char *, size_t, void *);

int visit_both(visit_fn visit, void *user, const char *text)
{
    return visit ? visit(text, 1, user) : -1;
}

void relay(void (*note)(int, void *), void *a, void *b) { note(1, a); }

void relay_wide(void (*note)(long)) { note(1); }
