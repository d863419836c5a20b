#include <stdlib.h>
#include <string.h>

struct header { size_t used, room; };

char *text_new(const char *from, size_t n) {
    struct header *it = malloc(sizeof *it + n + 1);
    it->used = it->room = n;
    char *text = (char *)(it + 1);
    memcpy(text, from, n);
    text[n] = 0;
    return text;
}

char *text_grow(char *text, size_t room) {
    struct header *it = (struct header *)text - 1;
    if (room <= it->room) return text;
    it = realloc(it, sizeof *it + room + 1);
    it->room = room;
    return (char *)(it + 1);
}

int exchange(int *a, int *b) {
    *a = 1;
    *b = 2;
    return *a;
}

struct meter { char unit; long level; char is_on; };

void raise_to(struct meter *it, const long *level) { it->level = *level; it->is_on = 1; }
