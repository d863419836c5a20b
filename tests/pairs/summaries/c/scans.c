#include <stddef.h>
#include <string.h>

/* Where the last component starts, if it has no dot. */
long plain_name_at(const char *path)
{
    const char *slash = strrchr(path, '/');
    const char *name = slash ? slash + 1 : path;

    return strchr(name, '.') ? -1 : name - path;
}

size_t margin(const char *line) { return strspn(line, " \t"); }

int has_negative(const int *v, size_t n)
{
    int found = 0;

    for (size_t i = 0; i < n; i++)
        if (v[i] < 0)
            found = 1;
    return found;
}

/* The index wraps at 65,536. */
int has_zero_by_short(const unsigned char *v, size_t n)
{
    unsigned short at = 0;

    for (size_t left = n; left > 0; left--)
        if (v[at++] == 0)
            return 1;
    return 0;
}

void shift_up(unsigned *v, size_t n)
{
    for (size_t i = n; i > 1; i--)
        v[i - 1] = v[i - 2];
}

/* Each round reads what the one of 40 before has written. */
void repeat_forty(unsigned char *v, size_t n)
{
    for (size_t i = 40; i < n; i++)
        v[i] = v[i - 40];
}
