#include <stdlib.h>

void lock(void), unlock(void);

unsigned locked(unsigned x)
{
    lock();
    if (x == 7)
        abort();
    unlock();
    return x;
}

unsigned checked(unsigned x)
{
    if (x == 7)
        abort();
    return x;
}
