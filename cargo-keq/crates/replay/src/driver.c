/* Loads the shared object that it is given, and then does as it is told over the socket that is its
 * standard input. It decides nothing: process.rs holds the other end of this protocol.
 *
 * Usage: driver LIBRARY CPU_MICROSECONDS */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <fcntl.h>
#include <link.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <unistd.h>

typedef uint64_t word;
enum command { READ, WRITE, LOOK_UP, CALL, RESUME };
enum event { RETURNED, STUB_CALLED, SIGNALLED, SANITIZER_REPORT, EXHAUSTED };

/* For code that reads what a sanitizer has not seen written: spare arguments, the loader's data. */
#define UNCHECKED __attribute__((no_sanitize("address", "memory")))

static int channel;
static void *library;
static word stack_top, stack_limit;

static void fail(const char *why) {
    fputs(why, stderr);
    _exit(1);
}

__attribute__((weak)) void __msan_unpoison(const void *start, size_t length);

/* These two make bare system calls, because sanitizers object to a `read` into their own tables and
 * to a `write` of uninitialised padding. */
UNCHECKED static void receive(void *to, word length) {
    if (__msan_unpoison) __msan_unpoison(to, length);
    for (long done; length > 0; length -= done, to = (char *)to + done)
        if ((done = syscall(SYS_read, channel, to, length)) <= 0)
            fail("cannot write to the program's memory");
}

UNCHECKED static void transmit(const void *from, word length) {
    for (long done; length > 0; length -= done, from = (const char *)from + done)
        if ((done = syscall(SYS_write, channel, from, length)) <= 0)
            fail("cannot read the program's memory");
}

#define TRANSMIT(...) transmit((word[]){__VA_ARGS__}, sizeof((word[]){__VA_ARGS__}))

/* Every register that can hold a result. Swift's convention returns all four, and is C's otherwise. */
struct answer {
    word integers[2];
    double floats[2];
};

static struct answer serve(void) {
    for (;;) {
        word m[8];
        receive(m, sizeof m);
        if (m[0] == READ) {
            transmit((void *)m[1], m[2]);
        } else if (m[0] == WRITE) {
            receive((void *)m[1], m[2]);
        } else if (m[0] == LOOK_UP) {
            char name[m[1]];
            receive(name, m[1]);
            void *address = dlsym(RTLD_DEFAULT, name);
            TRANSMIT((word)(address ? address : dlsym(library, name)));
        } else if (m[0] == CALL) {
            word (*function)(word, word, word, word, word, word) = (void *)m[1];
            word result = function(m[2], m[3], m[4], m[5], m[6], m[7]);
            TRANSMIT(RETURNED, result);
        } else {
            struct answer answer = {{m[1], m[2]}};
            memcpy(answer.floats, &m[1], sizeof answer.floats);
            return answer;
        }
    }
}

/* On x86-64, where the arguments on the stack begin: past the frame pointer and the return address. */
#define STACK ((word)__builtin_frame_address(0) + 2 * sizeof(word))

/* A stub takes 16 integers and 8 floats, wherever the calling convention puts so many. */
#define EIGHT(type, p) type p##0, type p##1, type p##2, type p##3, type p##4, type p##5, type p##6, type p##7
#define STUB(n)                                                                        \
    UNCHECKED __attribute__((swiftcall)) static struct answer stub##n(                 \
        EIGHT(word, a), EIGHT(word, b), EIGHT(double, f)) {                            \
        TRANSMIT(STUB_CALLED, 0##n, STACK, EIGHT(, a), EIGHT(, b));                    \
        transmit((double[]){EIGHT(, f)}, 8 * sizeof(double));                          \
        return serve();                                                                \
    }
#define STUB_ADDRESS(n) (word)stub##n,
#define ROW(X, n) X(n##0) X(n##1) X(n##2) X(n##3) X(n##4) X(n##5) X(n##6) X(n##7)
#define ALL_STUBS(X) ROW(X, 0) ROW(X, 1) ROW(X, 2) ROW(X, 3) ROW(X, 4) ROW(X, 5) ROW(X, 6) ROW(X, 7)
ALL_STUBS(STUB)

UNCHECKED static void on_signal(int number, siginfo_t *info, void *context) {
    (void)context;
    word address = (word)info->si_addr;
    if (number == SIGPROF || (number == SIGSEGV && stack_top - address < stack_limit))
        TRANSMIT(EXHAUSTED);
    else
        TRANSMIT(SIGNALLED, number, info->si_code, address);
    serve();
}

/* The sanitizers call this when they have found a fault. */
UNCHECKED void __sanitizer_report_error_summary(const char *summary) {
    TRANSMIT(SANITIZER_REPORT, strlen(summary));
    transmit(summary, strlen(summary));
    for (;;) pause();
}

static void catch_signals(void) {
    static char stack[1 << 17];
    static const int numbers[] = {SIGSEGV, SIGBUS, SIGILL, SIGTRAP, SIGFPE, SIGABRT, SIGPROF};
    struct sigaction action = {.sa_sigaction = on_signal, .sa_flags = SA_SIGINFO | SA_ONSTACK};
    sigfillset(&action.sa_mask);
    sigaltstack(&(stack_t){.ss_sp = stack, .ss_size = sizeof stack}, NULL);
    for (size_t i = 0; i < sizeof numbers / sizeof *numbers; i++) sigaction(numbers[i], &action, NULL);

    struct rlimit limit;
    getrlimit(RLIMIT_STACK, &limit);
    stack_top = (word)__builtin_frame_address(0);
    stack_limit = (limit.rlim_cur < 1u << 30 ? limit.rlim_cur : 1u << 30) + (1u << 20);
}

UNCHECKED int main(int count, char **arguments) {
    if (count != 3) fail("usage: driver LIBRARY CPU_MICROSECONDS");
    channel = fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 100);
    dup2(open("/dev/null", O_RDONLY), STDIN_FILENO);

    struct link_map *map;
    library = dlopen(arguments[1], RTLD_NOW);
    if (!library || dlinfo(library, RTLD_DI_LINKMAP, &map) != 0) fail(dlerror());
    TRANSMIT(map->l_addr, ALL_STUBS(STUB_ADDRESS));

    catch_signals();
    long time = atol(arguments[2]);
    setitimer(ITIMER_PROF, &(struct itimerval){.it_value = {time / 1000000, time % 1000000}}, NULL);
    serve();
}
