#include <stddef.h>
#include <stdlib.h>

struct link { struct link *next, *prev; };
struct job { unsigned cost; struct link link; };

void detach(struct link *it) {
    it->prev->next = it->next;
    it->next->prev = it->prev;
}

unsigned total(struct link *head) {
    unsigned sum = 0;
    for (struct link *it = head->next; it != head; it = it->next)
        sum += ((struct job *)((char *)it - offsetof(struct job, link)))->cost;
    return sum;
}

void release(struct link *it) {
    while (it) {
        struct link *next = it->next;
        free(it);
        it = next;
    }
}

int has_next(const struct link *it) { return it && it->next; }

int is_alone(const struct link *it) { return it->next == it; }

unsigned words(const char *text) {
    unsigned count = 0;
between:
    if (*text == ' ') { text++; goto between; }
    if (!*text) return count;
    count++;
within:
    text++;
    if (*text && *text != ' ') goto within;
    goto between;
}
