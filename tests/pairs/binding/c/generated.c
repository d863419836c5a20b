#include <stdint.h>
#include <string.h>

enum mode { MODE_OFF, MODE_SLOW, MODE_FAST = 4 };
enum access { READ = 1, WRITE = 2 };

struct header {
    uint16_t id;
    unsigned version : 4, urgent : 1;
    int delta : 6;
    uint8_t ttl;
};

struct status { _Bool on : 1; enum mode mode : 3; };

int header_delta(const struct header *h) { return h->urgent ? h->delta : 0; }

void header_bump(struct header *h) { h->version++; }

void header_clear(struct header *h) { memset(h, 0, sizeof *h); }

struct status status_new(_Bool on)
{
    struct status s;
    s.on = on;
    s.mode = MODE_FAST;
    return s;
}

int status_is_fast(struct status s) { return s.on && s.mode == MODE_FAST; }

enum mode mode_next(enum mode m) { return m == MODE_OFF ? MODE_SLOW : m == MODE_SLOW ? MODE_FAST : MODE_OFF; }

void mode_step(enum mode *m) { *m = mode_next(*m); }

enum access access_grant(enum access a) { return a | WRITE; }
