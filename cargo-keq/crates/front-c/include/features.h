/* When it optimises, glibc replaces some of its functions by inline code or by fortified variants.
 * Both do what the function does wherever that is defined, so the function itself is called. */
#include_next <features.h>
#undef __USE_EXTERN_INLINES
#undef __USE_FORTIFY_LEVEL
#define __USE_FORTIFY_LEVEL 0
