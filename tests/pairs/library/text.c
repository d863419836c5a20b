#define _GNU_SOURCE
#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

int has_x(const char *text) { return strcasestr(text, "x") != NULL; }
int decodes(void) { return a64l("1") == 3; }
void finish(int fd) { close(fd); }

int digit(unsigned char c) { return (isdigit)(c); }
int is_digit(unsigned char c) { return (isdigit)(c) != 0; }

struct block { unsigned char bytes[4]; };

void slide(unsigned char p[8], unsigned char by) { *(struct block *)(p + by) = *(struct block *)p; }

struct entry { unsigned char key, value; };

static int by_key(const void *a, const void *b)
{
    return ((const struct entry *)a)->key - ((const struct entry *)b)->key;
}

unsigned least_key(const struct entry *entries, size_t n)
{
    unsigned keys = 0;

    for (size_t at = 0; n > 5 && at < n; at++)
        keys |= entries[at].key;
    if (n > 5)
        return keys;
    if (n < 2)
        return 0;

    struct entry two[] = {entries[0], entries[1]};

    qsort(two, 2, sizeof *two, by_key);
    return two[0].key;
}
