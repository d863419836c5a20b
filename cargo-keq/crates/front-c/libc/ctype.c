/* <ctype.h>. glibc's macros index tables, from -128 to 255. */

#define BETWEEN(c, first, last) ((unsigned)(c) - (first) <= (unsigned)(last) - (first))
#define IS_UPPER(c) BETWEEN(c, 'A', 'Z')
#define IS_LOWER(c) BETWEEN(c, 'a', 'z')
#define IS_DIGIT(c) BETWEEN(c, '0', '9')
#define IS_ALPHA(c) (IS_UPPER(c) | IS_LOWER(c))
#define IS_ALNUM(c) (IS_ALPHA(c) | IS_DIGIT(c))
#define IS_XDIGIT(c) (IS_DIGIT(c) | BETWEEN(c, 'a', 'f') | BETWEEN(c, 'A', 'F'))
#define IS_SPACE(c) (((c) == ' ') | BETWEEN(c, '\t', '\r'))
#define IS_BLANK(c) (((c) == ' ') | ((c) == '\t'))
#define IS_PRINT(c) BETWEEN(c, ' ', '~')
#define IS_GRAPH(c) BETWEEN(c, '!', '~')
#define IS_CNTRL(c) (BETWEEN(c, 0, 31) | ((c) == 127))
#define IS_PUNCT(c) (IS_GRAPH(c) & !IS_ALNUM(c))

/* Each class, and the bit that it has in glibc's table on a little-endian machine. */
#define CLASSES(X, c)                                                                              \
    X(c, isblank, IS_BLANK, 0) X(c, iscntrl, IS_CNTRL, 1) X(c, ispunct, IS_PUNCT, 2)               \
    X(c, isalnum, IS_ALNUM, 3) X(c, isupper, IS_UPPER, 8) X(c, islower, IS_LOWER, 9)               \
    X(c, isalpha, IS_ALPHA, 10) X(c, isdigit, IS_DIGIT, 11) X(c, isxdigit, IS_XDIGIT, 12)          \
    X(c, isspace, IS_SPACE, 13) X(c, isprint, IS_PRINT, 14) X(c, isgraph, IS_GRAPH, 15)

#define CLASS_BIT(c, name, test, bit) | test(c) << bit
#define CLASS_BITS(c) (0 CLASSES(CLASS_BIT, c))

/* A negative `char` becomes the `unsigned char` with its bits, unless it looks like EOF. */
#define AS_BYTE(c) ((unsigned)(c) + 256u * BETWEEN(c, -128, -2))
#define TO_LOWER(c) ((int)(AS_BYTE(c) + 32u * IS_UPPER(c)))
#define TO_UPPER(c) ((int)(AS_BYTE(c) - 32u * IS_LOWER(c)))

#define TIMES_4(f, c) f(c), f(c + 1), f(c + 2), f(c + 3)
#define TIMES_16(f, c) TIMES_4(f, c), TIMES_4(f, c + 4), TIMES_4(f, c + 8), TIMES_4(f, c + 12)
#define TIMES_64(f, c) TIMES_16(f, c), TIMES_16(f, c + 16), TIMES_16(f, c + 32), TIMES_16(f, c + 48)
#define TABLE(accessor, type, f)                                                                   \
    const type *const *accessor(void)                                                              \
    {                                                                                              \
        static const type table[] = {TIMES_64(f, -128), TIMES_64(f, -64), TIMES_64(f, 0),          \
                                     TIMES_64(f, 64),   TIMES_64(f, 128), TIMES_64(f, 192)};       \
        static const type *const zero = table + 128;                                               \
        return &zero;                                                                              \
    }

TABLE(__ctype_b_loc, unsigned short, CLASS_BITS)
TABLE(__ctype_tolower_loc, int, TO_LOWER)
TABLE(__ctype_toupper_loc, int, TO_UPPER)

/* glibc gives the bit of the class, but an optimiser has `isdigit` give 1. */
#define DIGIT_BIT 11
#define CLASS_FUNCTION(c, name, test, bit)                                                         \
    int name(int c)                                                                                \
    {                                                                                              \
        if (!BETWEEN(c, -128, 255))                                                                \
            __keq_broken_precondition();                                                           \
        return (unsigned)test(c) << (bit == DIGIT_BIT && __keq_is_replaced(0) ? 0 : bit);          \
    }

CLASSES(CLASS_FUNCTION, c)

int tolower(int c) { return TO_LOWER(c); }
int toupper(int c) { return TO_UPPER(c); }
int isascii(int c) { return BETWEEN(c, 0, 127); }
int toascii(int c) { return c & 127; }
