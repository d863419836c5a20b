/* <string.h> and <strings.h>. A function reads no further than its result depends on. None calls
 * another by its name, which the program may have taken for one of its own. */

void *malloc(size_t size);

static size_t bounded_length(const char *string, size_t limit)
{
    size_t length = 0;

    while (length < limit && string[length])
        length++;
    return length;
}

static const char *find_or_end(const char *string, char wanted)
{
    while (*string && *string != wanted)
        string++;
    return string;
}

/* Only the set steers this loop, so that for a constant one it leaves no loop in its caller's. */
static _Bool is_among(const char *set, char wanted)
{
    _Bool is_found = 0;

    while (*set)
        is_found |= *set++ == wanted;
    return is_found;
}

/* The length of the prefix whose characters are all in the set, or all outside it. */
static size_t span(const char *string, const char *set, _Bool inside)
{
    size_t length = 0;

    while (string[length] && is_among(set, string[length]) == inside)
        length++;
    return length;
}

size_t strnlen(const char *string, size_t limit) { return bounded_length(string, limit); }
size_t strspn(const char *string, const char *set) { return span(string, set, 1); }
size_t strcspn(const char *string, const char *set) { return span(string, set, 0); }
char *strchrnul(const char *string, int wanted) { return (char *)find_or_end(string, wanted); }

static char *find(const char *string, int wanted)
{
    string = find_or_end(string, wanted);
    return *string == (char)wanted ? (char *)string : NULL;
}

static char *find_last(const char *string, int wanted)
{
    size_t at = __keq_raw_strlen(string);

    if ((char)wanted == 0)
        return (char *)string + at;
    while (at > 0)
        if (string[--at] == (char)wanted)
            return (char *)string + at;
    return NULL;
}

char *strchr(const char *string, int wanted) { return find(string, wanted); }
char *index(const char *string, int wanted) { return find(string, wanted); }
char *strrchr(const char *string, int wanted) { return find_last(string, wanted); }
char *rindex(const char *string, int wanted) { return find_last(string, wanted); }

char *strpbrk(const char *string, const char *set)
{
    string += span(string, set, 0);
    return *string ? (char *)string : NULL;
}

#define SEARCH(fold)                                                                               \
    for (;; string++) {                                                                            \
        size_t matched = 0;                                                                        \
                                                                                                   \
        while (wanted[matched] && fold(string[matched]) == fold(wanted[matched]))                  \
            matched++;                                                                             \
        if (!wanted[matched])                                                                      \
            return (char *)string;                                                                 \
        if (!*string)                                                                              \
            return NULL;                                                                           \
    }

static unsigned char lower_case(unsigned char c) { return c + 32 * IS_UPPER(c); }

char *strstr(const char *string, const char *wanted) { SEARCH(+) }
char *strcasestr(const char *string, const char *wanted) { SEARCH(lower_case) }

static void *find_byte(const void *memory, int wanted, size_t size)
{
    const unsigned char *bytes = memory;

    for (size_t at = 0; at < size; at++)
        if (bytes[at] == (unsigned char)wanted)
            return (void *)(bytes + at);
    return NULL;
}

void *memchr(const void *memory, int wanted, size_t size) { return find_byte(memory, wanted, size); }
void *rawmemchr(const void *memory, int wanted) { return find_byte(memory, wanted, __SIZE_MAX__); }

void *memrchr(const void *memory, int wanted, size_t size)
{
    const unsigned char *bytes = memory;

    while (size--)
        if (bytes[size] == (unsigned char)wanted)
            return (void *)(bytes + size);
    return NULL;
}

/* Faults unless the last of `size` bytes exists. Copying it is no use of its value. */
static void require_extent(const void *memory, size_t size)
{
    char last;

    if (size > 0)
        __keq_raw_memmove(&last, (const char *)memory + size - 1, 1);
}

/* Unlike `memchr`, it may read on after a match. */
void *memmem(const void *memory, size_t size, const void *wanted, size_t length)
{
    require_extent(memory, size);
    require_extent(wanted, length);
    for (size_t at = 0; length <= size && at <= size - length; at++)
        if (__keq_raw_memcmp((const char *)memory + at, wanted, length) == 0)
            return (char *)memory + at;
    return NULL;
}

/* Comparisons. These give the first difference, and stand in where only its sign is looked at. */

#define COMPARE(fold, goes_on)                                                                     \
    for (size_t at = 0; goes_on; at++) {                                                           \
        unsigned char a = left[at], b = right[at];                                                 \
                                                                                                   \
        if (fold(a) != fold(b))                                                                    \
            return fold(a) - fold(b);                                                              \
        if (!a)                                                                                    \
            break;                                                                                 \
    }                                                                                              \
    return 0

static int compare(const char *left, const char *right) { COMPARE(+, 1); }
static int compare_n(const char *left, const char *right, size_t n) { COMPARE(+, at < n); }
static int compare_case(const char *left, const char *right) { COMPARE(TO_LOWER, 1); }
static int compare_case_n(const char *left, const char *right, size_t n) { COMPARE(TO_LOWER, at < n); }

static int compare_memory(const unsigned char *left, const unsigned char *right, size_t size)
{
    if (__keq_raw_memcmp(left, right, size) == 0)
        return 0;
    while (*left == *right)
        left++, right++;
    return *left - *right;
}

/* Elsewhere the result has the right sign and any magnitude, which each function chooses. */
int __keq_unknown_strcmp_magnitude(int difference, unsigned function);

static int any_magnitude(int difference, unsigned function)
{
    if (difference == 0)
        return 0;

    int magnitude = __keq_unknown_strcmp_magnitude(difference, function);

    if (difference < 0)
        return magnitude > 0 ? -magnitude : -__INT_MAX__ - 1;
    return magnitude > 0 ? magnitude : 1;
}

#define COMPARISON(name, model, parameters, ...)                                                   \
    MENTION(int, name, parameters)                                                                 \
    int __keq_open_##name parameters { return any_magnitude(model(__VA_ARGS__), __COUNTER__); }    \
    int __keq_sign_##name parameters { return model(__VA_ARGS__); }

COMPARISON(strcmp, compare, (const char *a, const char *b), a, b)
COMPARISON(strcoll, compare, (const char *a, const char *b), a, b)
COMPARISON(strcasecmp, compare_case, (const char *a, const char *b), a, b)
COMPARISON(strncmp, compare_n, (const char *a, const char *b, size_t n), a, b, n)
COMPARISON(strncasecmp, compare_case_n, (const char *a, const char *b, size_t n), a, b, n)

/* An optimiser compares a few bytes itself. */
int __keq_open_memcmp(const void *a, const void *b, size_t n)
{
    return any_magnitude(compare_memory(a, b, n), __keq_is_replaced(n) ? -1 : -2);
}

int __keq_open_bcmp(const void *a, const void *b, size_t n) { return __keq_open_memcmp(a, b, n); }

/* Copies. */

static char *copy_string(char *to, const char *from)
{
    size_t length = __keq_raw_strlen(from);

    __keq_raw_memcpy(to, from, length + 1);
    return to + length;
}

static char *copy_padded(char *to, const char *from, size_t size)
{
    size_t length = bounded_length(from, size);

    __keq_raw_memcpy(to, from, length);
    __keq_raw_memset(to + length, 0, size - length);
    return to + length;
}

static char *copy_terminated(char *to, const char *from, size_t length)
{
    __keq_raw_memcpy(to, from, length);
    to[length] = 0;
    return to;
}

char *stpcpy(char *to, const char *from) { return copy_string(to, from); }
char *strcpy(char *to, const char *from) { return copy_string(to, from), to; }
char *strcat(char *to, const char *from) { return copy_string(to + __keq_raw_strlen(to), from), to; }
char *stpncpy(char *to, const char *from, size_t size) { return copy_padded(to, from, size); }
char *strncpy(char *to, const char *from, size_t size) { return copy_padded(to, from, size), to; }

char *strncat(char *to, const char *from, size_t limit)
{
    copy_terminated(to + __keq_raw_strlen(to), from, bounded_length(from, limit));
    return to;
}

static size_t copy_truncated(char *to, const char *from, size_t size)
{
    size_t length = __keq_raw_strlen(from);

    if (size > 0)
        copy_terminated(to, from, length < size ? length : size - 1);
    return length;
}

size_t strlcpy(char *to, const char *from, size_t size) { return copy_truncated(to, from, size); }

size_t strlcat(char *to, const char *from, size_t size)
{
    size_t used = bounded_length(to, size);

    return used + copy_truncated(to + used, from, size - used);
}

static char *duplicate(const char *string, size_t length)
{
    char *copy = malloc(length + 1);

    return copy ? copy_terminated(copy, string, length) : NULL;
}

char *strdup(const char *string) { return duplicate(string, __keq_raw_strlen(string)); }
char *strndup(const char *string, size_t limit) { return duplicate(string, bounded_length(string, limit)); }

void *mempcpy(void *to, const void *from, size_t size) { return (char *)__keq_raw_memcpy(to, from, size) + size; }
void bcopy(const void *from, void *to, size_t size) { __keq_raw_memmove(to, from, size); }
void bzero(void *to, size_t size) { __keq_raw_memset(to, 0, size); }
void explicit_bzero(void *to, size_t size) { __keq_raw_memset(to, 0, size); }

void *memccpy(void *to, const void *from, int last, size_t size)
{
    const char *end = find_byte(from, last, size);

    if (end)
        size = end - (const char *)from + 1;
    __keq_raw_memcpy(to, from, size);
    return end ? (char *)to + size : NULL;
}

/* Splitting. */

char *strsep(char **rest, const char *separators)
{
    char *token = *rest;

    if (token) {
        char *end = token + span(token, separators, 0);

        *rest = *end ? end + 1 : NULL;
        if (*end)
            *end = 0;
    }
    return token;
}

char *strtok_r(char *string, const char *separators, char **rest)
{
    char *token = string ? string : *rest;

    token += span(token, separators, 1);
    *rest = token + span(token, separators, 0);
    if (**rest)
        *(*rest)++ = 0;
    return *token ? token : NULL;
}

int ffs(int bits) { return __builtin_ffs(bits); }
int ffsl(long bits) { return __builtin_ffsl(bits); }
int ffsll(long long bits) { return __builtin_ffsll(bits); }
