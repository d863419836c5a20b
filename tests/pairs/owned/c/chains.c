#include <stdint.h>
#include <stdlib.h>

struct link {
    struct link *next;
    int32_t weight;
};

struct chain {
    struct link *first;
};

size_t chain_count(const struct chain *c)
{
    size_t n = 0;
    for (const struct link *k = c->first; k; k = k->next)
        n++;
    return n;
}

void chain_add_last(struct chain *c, int32_t weight)
{
    struct link **end = &c->first;
    while (*end)
        end = &(*end)->next;
    *end = calloc(1, sizeof **end);
    (*end)->weight = weight;
}

void chain_invert(struct chain *c)
{
    for (struct link *k = c->first; k; k = k->next)
        k->weight = ~k->weight;
}

void chain_turn(struct chain *c)
{
    struct link *done = NULL, *rest = c->first;
    while (rest) {
        struct link *k = rest;
        rest = k->next;
        k->next = done;
        done = k;
    }
    c->first = done;
}

void chain_drop_light(struct chain *c, int32_t least)
{
    struct link **at = &c->first;
    while (*at) {
        struct link *k = *at;
        if (k->weight < least) {
            *at = k->next;
            free(k);
        } else {
            at = &k->next;
        }
    }
}

void chain_free(struct chain *c)
{
    while (c->first) {
        struct link *k = c->first;
        c->first = k->next;
        free(k);
    }
}

/* Gives up after nine links. */
void chain_free_some(struct chain *c)
{
    for (int i = 0; c->first; i++) {
        struct link *k = c->first;
        c->first = k->next;
        if (i < 9)
            free(k);
    }
}

int32_t chain_first_plus_last(const struct chain *c)
{
    const struct link *first = c->first, *k = first;
    if (!k)
        return 0;
    while (k->next)
        k = k->next;
    return first->weight ^ k->weight;
}

int chain_rises(const struct chain *c)
{
    for (const struct link *k = c->first; k && k->next; k = k->next)
        if (k->weight > k->next->weight)
            return 0;
    return 1;
}

void chain_squeeze(struct chain *c)
{
    for (struct link *k = c->first; k && k->next;) {
        struct link *next = k->next;
        if (next->weight == k->weight) {
            k->next = next->next;
            free(next);
        } else {
            k = next;
        }
    }
}

int32_t chain_heaviest(const struct chain *c)
{
    const struct link *best = NULL;
    for (const struct link *k = c->first; k; k = k->next)
        if (!best || k->weight > best->weight)
            best = k;
    return best ? best->weight : 0;
}

/* Changes a link that it has passed. */
int32_t chain_wipe_heaviest(struct chain *c)
{
    struct link *best = NULL;
    int32_t weight = 0;
    uint64_t count = 0;
    for (struct link *k = c->first; k; k = k->next, count++)
        if (!best || k->weight > best->weight)
            best = k, weight = k->weight;
    if (count > 12)
        best->weight = 0;
    return weight;
}

struct label {
    char *text;
    struct label *next;
};

struct labels {
    struct label *first;
};

size_t labels_blank(const struct labels *all)
{
    size_t n = 0;
    for (const struct label *l = all->first; l; l = l->next)
        n += l->text[0] == '\0';
    return n;
}
