#include <stdbool.h>
#include <stdint.h>

void run_hooks(void);
void watch(uint32_t *counter);

uint32_t busy;
bool ready;
static uint32_t depth, events;
extern uint32_t ticks;

struct stats { uint8_t level; uint32_t total; } stats;

void with_busy(void) { busy = 1; run_hooks(); busy = 0; }
void with_depth(void) { depth++; run_hooks(); depth--; }
bool is_ready(void) { run_hooks(); return ready; }
uint32_t total(void) { stats.level = 1; run_hooks(); return stats.total; }

uint32_t elapsed(void) {
    uint32_t start = ticks;
    run_hooks();
    return ticks - start;
}

void start_watching(void) { watch(&events); }
uint32_t poll_events(void) { run_hooks(); return events; }

void busy_rounds(uint32_t n) {
    for (uint32_t i = 0; i < n; i++) {
        busy = i;
        run_hooks();
    }
    busy = 0;
}

static void descend(uint32_t n) {
    if (n == 0) return;
    run_hooks();
    descend(n - 1);
    run_hooks();
}

void busy_descent(uint32_t n) { busy = 1; descend(n); busy = 0; }
uint32_t busy_after_descent(uint32_t n) { descend(n); return busy; }
