#include <stddef.h>

struct span { long from, to; char kind; };
enum side { LEFT, RIGHT };

long clamp_from(struct span s)
{
    if (s.from < 0)
        s.from = 0;
    return s.from;
}

int is_left(enum side s) { return s == LEFT; }

int has_flag(int argc, char **argv) { return argc > 1 && argv[1][0] == '-'; }

void swap_ends(const char **names, size_t n)
{
    if (n > 1) {
        const char *first = names[0];
        names[0] = names[n - 1];
        names[n - 1] = first;
    }
}

int skip_dash(const char **cursor)
{
    if (**cursor != '-')
        return 0;
    ++*cursor;
    return 1;
}
