#include <stdint.h>
#include <stdlib.h>

struct job {
    struct job *next;
    int32_t id;
};

struct jobs {
    struct job *head;
};

void jobs_free(struct jobs *all)
{
    for (struct job *j = all->head, *next; j; j = next) {
        next = j->next;
        free(j);
    }
}

/* Spares the twelfth. */
void jobs_free_most(struct jobs *all)
{
    uint64_t count = 0;
    for (struct job *j = all->head, *next; j; j = next) {
        next = j->next;
        if (++count != 12)
            free(j);
    }
}

size_t jobs_count(const struct jobs *all)
{
    size_t n = 0;
    for (const struct job *j = all->head; j; j = j->next)
        n++;
    return n;
}

uint32_t jobs_hash(const struct jobs *all)
{
    uint32_t hash = 0;
    for (const struct job *j = all->head; j; j = j->next)
        hash = 31 * hash + (uint32_t)j->id;
    return hash;
}

/* Wipes the twelfth on its way. */
size_t jobs_count_and_wipe(struct jobs *all)
{
    size_t n = 0;
    for (struct job *j = all->head; j; j = j->next)
        if (++n == 12)
            j->id = 0;
    return n;
}

void jobs_append(struct jobs *all, int32_t id)
{
    struct job **end = &all->head;
    while (*end)
        end = &(*end)->next;
    *end = calloc(1, sizeof **end);
    (*end)->id = id;
}

int jobs_cancel(struct jobs *all, int32_t id)
{
    for (struct job *j = all->head, *before = NULL; j; before = j, j = j->next) {
        if (j->id == id) {
            *(before ? &before->next : &all->head) = j->next;
            free(j);
            return 1;
        }
    }
    return 0;
}

struct step {
    struct step *back, *on;
    int32_t height;
};

struct trail {
    struct step *first, *last;
};

void trail_free(struct trail *t)
{
    for (struct step *s = t->last, *back; s; s = back) {
        back = s->back;
        free(s);
    }
}

int32_t trail_last_above(const struct trail *t, int32_t least)
{
    const struct step *s = t->last;
    while (s && s->height <= least)
        s = s->back;
    return s ? s->height : least;
}
