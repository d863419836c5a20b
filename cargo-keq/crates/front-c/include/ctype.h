/* When it optimises, glibc makes these macros that ask whether their argument is a constant. */
#include_next <ctype.h>
#if defined __GLIBC__ && defined __OPTIMIZE__
#undef tolower
#undef toupper
#endif
