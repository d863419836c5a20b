/* Timers in a slab. A handle stays safe to use after its timer is gone. */
#ifndef TIMERS_H
#define TIMERS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define TIMERS_MAX 65536u
#define NO_SLOT UINT32_MAX

enum timer_status { TIMER_OK = 0, TIMER_STALE = -1, TIMER_FULL = -2, TIMER_PAUSED = -3, TIMER_RUNNING = -4 };

typedef struct {
    uint32_t index;
    uint32_t generation;
} timer_id;

struct timer {
    uint64_t due;    /* while paused, the time that was left */
    uint32_t period; /* 0 for a timer that fires once */
    uint32_t token;
    bool paused;
};

struct slot {
    enum { SLOT_FREE, SLOT_USED } state;
    uint32_t generation;
    union {
        uint32_t next_free;
        struct timer timer;
    } u;
};

struct timer_stats {
    uint64_t started, cancelled, fired;
};

struct timers {
    char *name;
    struct slot *slots;
    uint32_t nslots, capacity;
    uint32_t free_head;
    uint64_t now;
    struct timer_stats stats;
};

typedef void (*timer_fn)(timer_id id, uint32_t token, void *user);

uint64_t timer_id_pack(timer_id id);
timer_id timer_id_unpack(uint64_t bits);
bool timer_id_equal(timer_id a, timer_id b);
const char *timer_strerror(enum timer_status status);

struct timers *timers_new(const char *name);
void timers_free(struct timers *t);
const char *timers_name(const struct timers *t);
void timers_rename(struct timers *t, const char *name);
void timers_reserve(struct timers *t, uint32_t more);
uint64_t timers_now(const struct timers *t);
void timers_advance(struct timers *t, uint64_t ms);
void timers_get_stats(const struct timers *t, struct timer_stats *stats);
struct timer_stats timers_take_stats(struct timers *t);

int timers_after(struct timers *t, uint64_t delay, uint32_t token, timer_id *id);
int timers_every(struct timers *t, uint32_t period, uint32_t token, timer_id *id);
int timers_cancel(struct timers *t, timer_id id, uint32_t *token);
bool timers_contains(const struct timers *t, timer_id id);
const struct timer *timers_get(const struct timers *t, timer_id id);
int timers_remaining(const struct timers *t, timer_id id, uint64_t *ms);
int timers_restart(struct timers *t, timer_id id, uint64_t delay);
int timers_set_period(struct timers *t, timer_id id, uint32_t period);
int timers_pause(struct timers *t, timer_id id);
int timers_resume(struct timers *t, timer_id id);
bool timers_poll(struct timers *t, timer_id id, timer_fn fire, void *user);

size_t timers_count(const struct timers *t);
bool timers_find(const struct timers *t, uint32_t token, timer_id *id);
bool timers_next_due(const struct timers *t, uint64_t *due);
size_t timers_run(struct timers *t, timer_fn fire, void *user);

#endif
