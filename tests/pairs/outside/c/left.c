/* What is left for others to find: by an exit handler, in padding, behind a number. */
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

void submit(const uintptr_t *request);

static uint32_t pending;
uint32_t pending_count(void) { return pending; }
void enqueue(uint32_t n) {
    pending += 1;
    if (n > 9) exit(2);
    pending += n;
}

struct header { uint8_t kind; uint32_t size; };
struct header current;
void reset_header(void) { memset(&current, 0, sizeof current); }

uint32_t ask(uint32_t *answer) {
    uintptr_t request = (uintptr_t)answer;
    uint32_t was = *answer;
    submit(&request);
    return was;
}

static uint32_t descend(uint64_t n) {
    if (n == 1u << 30) exit(3);
    return n ? descend(n - 1) * 3 + 1 : 0;
}
uint32_t search(uint64_t n) { pending += 1; return descend(n); }
