/* The C half of the judge; driver.rs is the other. `call` is appended. Undefined arithmetic traps,
 * and the trap ends the one call. */
#include <setjmp.h>
#include <signal.h>

#include "cases.c"

static int64_t call(int pair, uint32_t number, void *buffer, size_t length);

static sigjmp_buf escape;

static void trapped(int signal) { siglongjmp(escape, 1); }

void catch_traps(void)
{
    struct sigaction action = {.sa_handler = trapped, .sa_flags = SA_NODEFER};
    sigaction(SIGILL, &action, 0), sigaction(SIGTRAP, &action, 0), sigaction(SIGFPE, &action, 0);
}

_Bool attempt(int pair, uint32_t number, void *buffer, size_t length, int64_t *result)
{
    if (sigsetjmp(escape, 0))
        return 0;
    *result = call(pair, number, buffer, length);
    return 1;
}
