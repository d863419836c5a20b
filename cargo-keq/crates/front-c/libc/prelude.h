/* What the models are written with. Where the standard leaves a result to the library, they follow
 * glibc in the C locale, or else give an unknown value. */

typedef __SIZE_TYPE__ size_t;

#define NULL ((void *)0)

/* The front end gives these their meaning. Each `raw` one is the library function of that name,
 * even if the program defines its own, and each `unknown` one is an uninterpreted function. */
void *__keq_allocate(size_t size, size_t alignment);
void __keq_free(void *object);
size_t __keq_allocation_size(void *object);
unsigned char __keq_freeze(unsigned char byte);
_Noreturn void __keq_broken_precondition(void);
_Noreturn void __keq_unsupported(const char *what);
/* Whether an optimiser has replaced the call in hand, as it may if the operand is a constant. */
_Bool __keq_is_replaced(size_t operand);
void *__keq_raw_memcpy(void *to, const void *from, size_t size);
void *__keq_raw_memmove(void *to, const void *from, size_t size);
void *__keq_raw_memset(void *to, int byte, size_t size);
int __keq_raw_memcmp(const void *left, const void *right, size_t size);
size_t __keq_raw_strlen(const char *string);

/* Lets code in another language find a function that the front end models without a body here. */
#define MENTION(type, name, parameters)                                                            \
    type name parameters;                                                                          \
    void *const __keq_mention_##name = name;

MENTION(void *, memcpy, (void *, const void *, size_t))
MENTION(void *, memmove, (void *, const void *, size_t))
MENTION(void *, memset, (void *, int, size_t))
MENTION(int, memcmp, (const void *, const void *, size_t))
MENTION(int, bcmp, (const void *, const void *, size_t))
MENTION(size_t, strlen, (const char *))
MENTION(void, abort, (void))
MENTION(void, exit, (int))
MENTION(void, _exit, (int))
MENTION(void, __assert_fail, (const char *, const char *, unsigned, const char *))

#define ENOMEM 12
#define EINVAL 22
#define EDOM 33
#define ERANGE 34

int __keq_errno;

int *__errno_location(void) { return &__keq_errno; }
