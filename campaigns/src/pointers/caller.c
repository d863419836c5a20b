/* Calls both sides of each pair as a C program may, and prints whether they always agree. The pairs
 * are in `PAIRS`, which is put before this. Each pointer is null or lies anywhere in one array, so
 * they overlap in every way, and there is always more memory than `n` says. */
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>

enum { LONGEST = 3, PLACES = 9, WORDS = PLACES + LONGEST + 1, FILLS = 3 };

struct run {
    /* The signal that ended it, or 0. */
    int signal;
    uint32_t result, words[WORDS];
};

static sigjmp_buf escape;

static void caught(int signal) { siglongjmp(escape, signal); }

/* A place of -1 is null. */
static void call(function *side, struct run *run, const int place[3], size_t n)
{
    uint32_t *at[3];
    for (int i = 0; i < 3; i++)
        at[i] = place[i] < 0 ? NULL : run->words + place[i];
    int signal = sigsetjmp(escape, 0);
    if (!signal)
        run->result = side(at[0], at[1], n, at[2]);
    run->signal = signal;
}

static int agree_at(const struct pair *pair, const int place[3], size_t n)
{
    static struct run c, rust;
    for (int i = 0; i < WORDS; i++)
        c.words[i] = rust.words[i] = rand() % 4 ? (uint32_t)rand() : ~0u;
    call(pair->c, &c, place, n);
    /* No program passes null where the C goes through it. */
    if (c.signal == SIGSEGV)
        return 1;
    call(pair->rust, &rust, place, n);
    if (c.signal || rust.signal)
        return c.signal && rust.signal;
    return c.result == rust.result && !memcmp(c.words, rust.words, sizeof c.words);
}

static int agree(const struct pair *pair)
{
    for (int a = -1; a < PLACES; a++)
        for (int b = -1; b < PLACES; b++)
            for (int out = -1; out < PLACES; out++)
                for (size_t trial = 0; trial < FILLS * (LONGEST + 1); trial++)
                    if (!agree_at(pair, (int[]){a, b, out}, trial / FILLS))
                        return 0;
    return 1;
}

/* The Rust's panic handler calls this. */
void panicked(void) { caught(SIGABRT); }

int main(void)
{
    struct sigaction action = {.sa_handler = caught, .sa_flags = SA_NODEFER};
    const int signals[] = {SIGSEGV, SIGABRT, SIGILL, SIGTRAP};
    for (size_t i = 0; i < sizeof signals / sizeof *signals; i++)
        sigaction(signals[i], &action, NULL);
    for (size_t i = 0; i < sizeof PAIRS / sizeof *PAIRS; i++)
        puts(agree(&PAIRS[i]) ? "true" : "false");
}
