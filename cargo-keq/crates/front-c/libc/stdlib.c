/* <stdlib.h>, <inttypes.h> and the byte order functions. */

/* The heap. Allocation succeeds, unless no object can be that large. */

#define MALLOC_ALIGNMENT 16

static void *allocate(size_t size, size_t alignment)
{
    if (size > __PTRDIFF_MAX__) {
        __keq_errno = ENOMEM;
        return NULL;
    }
    return __keq_allocate(size, alignment);
}

static size_t saturating_product(size_t count, size_t size)
{
    size_t product;

    return __builtin_mul_overflow(count, size, &product) ? __SIZE_MAX__ : product;
}

void *malloc(size_t size) { return allocate(size, MALLOC_ALIGNMENT); }

void *aligned_alloc(size_t alignment, size_t size)
{
    if (__builtin_popcountl(alignment) != 1)
        __keq_unsupported("`aligned_alloc` with an alignment that is no power of two");
    return allocate(size, alignment < MALLOC_ALIGNMENT ? MALLOC_ALIGNMENT : alignment);
}

void *calloc(size_t count, size_t size)
{
    size_t total = saturating_product(count, size);
    void *object = allocate(total, MALLOC_ALIGNMENT);

    return object ? __keq_raw_memset(object, 0, total) : NULL;
}

void free(void *object)
{
    if (object)
        __keq_free(object);
}

void *realloc(void *old, size_t size)
{
    if (!old)
        return allocate(size, MALLOC_ALIGNMENT);

    size_t old_size = __keq_allocation_size(old);
    void *new = NULL;

    if (size > 0) {
        if (!(new = allocate(size, MALLOC_ALIGNMENT)))
            return NULL;
        __keq_raw_memcpy(new, old, size < old_size ? size : old_size);
    }
    __keq_free(old);
    return new;
}

void *reallocarray(void *old, size_t count, size_t size) { return realloc(old, saturating_product(count, size)); }

/* Arithmetic. The sanitizer finds the negation or division that overflows. */

#define ARITHMETIC(type, absolute, divide)                                                         \
    type absolute(type value) { return value < 0 ? -value : value; }                               \
    struct divide { type quot, rem; } divide(type a, type b) { return (struct divide){a / b, a % b}; }

ARITHMETIC(int, abs, div)
ARITHMETIC(long, labs, ldiv)
ARITHMETIC(long long, llabs, lldiv)
ARITHMETIC(long, imaxabs, imaxdiv)

unsigned htonl(unsigned value) { return __builtin_bswap32(value); }
unsigned ntohl(unsigned value) { return __builtin_bswap32(value); }
unsigned short htons(unsigned short value) { return __builtin_bswap16(value); }
unsigned short ntohs(unsigned short value) { return __builtin_bswap16(value); }

/* Numbers in text. */

static unsigned digit_value(unsigned char c)
{
    return IS_DIGIT(c) ? c - (unsigned)'0' : IS_ALPHA(c) ? (c | 32u) - 'a' + 10 : 36;
}

/* Whether the text starts with 0, the letter in either case, and a digit of the base. */
static _Bool has_prefix(const char *text, char letter, unsigned base)
{
    return text[0] == '0' && (text[1] | 32) == letter && digit_value(text[2]) < base;
}

/* `is_c23` allows the prefix `0b`. */
static unsigned long parse(const char *text, char **end, int base, _Bool is_signed, _Bool is_c23)
{
    const char *at = text;
    unsigned long value = 0;
    _Bool is_negative = 0, overflows = 0;

    if (base < 0 || base == 1 || base > 36) {
        __keq_errno = EINVAL;
        return 0;
    }
    while (IS_SPACE(*at))
        at++;
    if (*at == '-' || *at == '+')
        is_negative = *at++ == '-';
    if ((base == 0 || base == 16) && has_prefix(at, 'x', 16))
        at += 2, base = 16;
    else if (is_c23 && (base == 0 || base == 2) && has_prefix(at, 'b', 2))
        at += 2, base = 2;
    else if (base == 0)
        base = *at == '0' ? 8 : 10;

    const char *digits = at;
    for (unsigned digit; (digit = digit_value(*at)) < (unsigned)base; at++) {
        overflows |= __builtin_mul_overflow(value, (unsigned long)base, &value);
        overflows |= __builtin_add_overflow(value, (unsigned long)digit, &value);
    }
    if (end)
        *end = (char *)(at == digits ? text : at);

    unsigned long limit = is_signed ? (unsigned long)__LONG_MAX__ + is_negative : -1ul;
    if (overflows || value > limit) {
        __keq_errno = ERANGE;
        return limit;
    }
    return is_negative ? -value : value;
}

#define PARSER(name, is_signed)                                                                    \
    unsigned long name(const char *text, char **end, int base)                                     \
    {                                                                                              \
        return parse(text, end, base, is_signed, 0);                                               \
    }                                                                                              \
    unsigned long __isoc23_##name(const char *text, char **end, int base)                          \
    {                                                                                              \
        return parse(text, end, base, is_signed, 1);                                               \
    }

PARSER(strtol, 1)
PARSER(strtoll, 1)
PARSER(strtoimax, 1)
PARSER(strtoul, 0)
PARSER(strtoull, 0)
PARSER(strtoumax, 0)

int atoi(const char *text) { return parse(text, NULL, 10, 1, 0); }
long atol(const char *text) { return parse(text, NULL, 10, 1, 0); }
long long atoll(const char *text) { return parse(text, NULL, 10, 1, 0); }
