#include "timers.h"

#include <stdlib.h>
#include <string.h>

static void *checked(void *p) {
    if (!p) abort();
    return p;
}

static uint64_t later(uint64_t time, uint64_t delay) {
    return delay > UINT64_MAX - time ? UINT64_MAX : time + delay;
}

uint64_t timer_id_pack(timer_id id) {
    return (uint64_t)id.generation << 32 | id.index;
}

timer_id timer_id_unpack(uint64_t bits) {
    timer_id id = { (uint32_t)bits, (uint32_t)(bits >> 32) };
    return id;
}

bool timer_id_equal(timer_id a, timer_id b) {
    return a.index == b.index && a.generation == b.generation;
}

const char *timer_strerror(enum timer_status status) {
    switch (status) {
    case TIMER_STALE: return "no such timer";
    case TIMER_FULL: return "too many timers";
    case TIMER_PAUSED: return "the timer is paused";
    case TIMER_RUNNING: return "the timer is running";
    default: return "no error";
    }
}

struct timers *timers_new(const char *name) {
    struct timers *t = checked(calloc(1, sizeof *t));
    t->name = checked(strdup(name));
    t->free_head = NO_SLOT;
    return t;
}

void timers_free(struct timers *t) {
    if (!t) return;
    free(t->name);
    free(t->slots);
    free(t);
}

const char *timers_name(const struct timers *t) {
    return t->name;
}

void timers_rename(struct timers *t, const char *name) {
    char *copy = checked(strdup(name));
    free(t->name);
    t->name = copy;
}

void timers_reserve(struct timers *t, uint32_t more) {
    if (more > TIMERS_MAX) more = TIMERS_MAX;
    uint32_t wanted = t->nslots + more;
    if (wanted <= t->capacity) return;
    if (wanted < 2 * t->nslots) wanted = 2 * t->nslots;
    t->slots = checked(realloc(t->slots, wanted * sizeof *t->slots));
    t->capacity = wanted;
}

uint64_t timers_now(const struct timers *t) {
    return t->now;
}

void timers_advance(struct timers *t, uint64_t ms) {
    t->now = later(t->now, ms);
}

void timers_get_stats(const struct timers *t, struct timer_stats *stats) {
    *stats = t->stats;
}

struct timer_stats timers_take_stats(struct timers *t) {
    struct timer_stats stats = t->stats;
    memset(&t->stats, 0, sizeof t->stats);
    return stats;
}

static struct timer *lookup(const struct timers *t, timer_id id) {
    if (id.index >= t->nslots) return NULL;
    struct slot *s = &t->slots[id.index];
    return s->state == SLOT_USED && s->generation == id.generation ? &s->u.timer : NULL;
}

static int start(struct timers *t, uint64_t delay, uint32_t period, uint32_t token, timer_id *id) {
    uint32_t index = t->free_head;
    struct slot *s;
    if (index != NO_SLOT) {
        s = &t->slots[index];
        if (s->state != SLOT_FREE) abort();
        t->free_head = s->u.next_free;
    } else {
        if (t->nslots == TIMERS_MAX) return TIMER_FULL;
        timers_reserve(t, 1);
        index = t->nslots++;
        s = &t->slots[index];
        s->generation = 0;
    }
    s->state = SLOT_USED;
    s->u.timer = (struct timer){ .due = later(t->now, delay), .period = period, .token = token };
    t->stats.started++;
    id->index = index;
    id->generation = s->generation;
    return TIMER_OK;
}

static void release(struct timers *t, uint32_t index) {
    struct slot *s = &t->slots[index];
    s->state = SLOT_FREE;
    s->generation++;
    s->u.next_free = t->free_head;
    t->free_head = index;
}

int timers_after(struct timers *t, uint64_t delay, uint32_t token, timer_id *id) {
    return start(t, delay, 0, token, id);
}

int timers_every(struct timers *t, uint32_t period, uint32_t token, timer_id *id) {
    return start(t, period, period, token, id);
}

int timers_cancel(struct timers *t, timer_id id, uint32_t *token) {
    struct timer *timer = lookup(t, id);
    if (!timer) return TIMER_STALE;
    if (token) *token = timer->token;
    release(t, id.index);
    t->stats.cancelled++;
    return TIMER_OK;
}

bool timers_contains(const struct timers *t, timer_id id) {
    return lookup(t, id) != NULL;
}

const struct timer *timers_get(const struct timers *t, timer_id id) {
    return lookup(t, id);
}

static uint64_t time_left(const struct timer *timer, uint64_t now) {
    if (timer->paused) return timer->due;
    return timer->due > now ? timer->due - now : 0;
}

int timers_remaining(const struct timers *t, timer_id id, uint64_t *ms) {
    const struct timer *timer = lookup(t, id);
    if (!timer) return TIMER_STALE;
    *ms = time_left(timer, t->now);
    return TIMER_OK;
}

int timers_restart(struct timers *t, timer_id id, uint64_t delay) {
    struct timer *timer = lookup(t, id);
    if (!timer) return TIMER_STALE;
    timer->due = later(t->now, delay);
    timer->paused = false;
    return TIMER_OK;
}

int timers_set_period(struct timers *t, timer_id id, uint32_t period) {
    struct timer *timer = lookup(t, id);
    if (!timer) return TIMER_STALE;
    timer->period = period;
    return TIMER_OK;
}

int timers_pause(struct timers *t, timer_id id) {
    struct timer *timer = lookup(t, id);
    if (!timer) return TIMER_STALE;
    if (timer->paused) return TIMER_PAUSED;
    timer->due = time_left(timer, t->now);
    timer->paused = true;
    return TIMER_OK;
}

int timers_resume(struct timers *t, timer_id id) {
    struct timer *timer = lookup(t, id);
    if (!timer) return TIMER_STALE;
    if (!timer->paused) return TIMER_RUNNING;
    timer->due = later(t->now, timer->due);
    timer->paused = false;
    return TIMER_OK;
}

bool timers_poll(struct timers *t, timer_id id, timer_fn fire, void *user) {
    struct timer *timer = lookup(t, id);
    if (!timer || timer->paused || timer->due > t->now) return false;
    uint32_t token = timer->token;
    if (timer->period)
        timer->due = later(timer->due, timer->period);
    else
        release(t, id.index);
    t->stats.fired++;
    fire(id, token, user);
    return true;
}

size_t timers_count(const struct timers *t) {
    size_t n = 0;
    for (uint32_t i = 0; i < t->nslots; i++)
        if (t->slots[i].state == SLOT_USED) n++;
    return n;
}

bool timers_find(const struct timers *t, uint32_t token, timer_id *id) {
    for (uint32_t i = 0; i < t->nslots; i++) {
        const struct slot *s = &t->slots[i];
        if (s->state == SLOT_USED && s->u.timer.token == token) {
            *id = (timer_id){ i, s->generation };
            return true;
        }
    }
    return false;
}

bool timers_next_due(const struct timers *t, uint64_t *due) {
    bool found = false;
    for (uint32_t i = 0; i < t->nslots; i++) {
        const struct slot *s = &t->slots[i];
        if (s->state != SLOT_USED || s->u.timer.paused) continue;
        if (!found || s->u.timer.due < *due) *due = s->u.timer.due;
        found = true;
    }
    return found;
}

size_t timers_run(struct timers *t, timer_fn fire, void *user) {
    size_t fired = 0;
    for (uint32_t i = 0; i < t->nslots; i++) {
        timer_id id = { i, t->slots[i].generation };
        fired += timers_poll(t, id, fire, user);
    }
    return fired;
}
