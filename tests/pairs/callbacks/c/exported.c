#include <stddef.h>

typedef int (*visit_fn)(const char *, size_t, void *);

int visit_both(visit_fn visit, void *user, const char *text)
{
    return visit ? visit(text, 1, user) : -1;
}

void relay(void (*note)(int, void *), void *a, void *b) { note(1, a); }

void relay_wide(void (*note)(long)) { note(1); }

void ping_if_set(void (*ping)(void *), void *user) { if (ping) ping(user); }

void ping_always(void (*ping)(void *), void *user) { ping(user); }

struct hooks { void (*ping)(int); };

void ping_hook(const struct hooks *hooks) { if (hooks->ping) hooks->ping(1); }
