#include <errno.h>

void may_fail(void);

int fails_after_call(int x) {
    errno = 0;
    may_fail();
    return errno ? ~x : x;
}

int fails_in_some_round(int x) {
    int before = errno;
    for (int i = 0; i < x; i++) may_fail();
    return x > 1000 && errno != before ? ~x : x;
}

int fails_before_call(int x) {
    errno = 0;
    x = errno ? ~x : x;
    may_fail();
    return x;
}

int keeps_errno_over_rounds(int x) {
    int before = errno;
    for (int i = 0; i < x; i++) may_fail();
    errno = before;
    return errno != before ? ~x : x;
}
