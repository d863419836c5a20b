#ifdef __x86_64__
#include <xmmintrin.h>
int nearest(float x) { return _mm_cvtss_si32(_mm_set_ss(x)); }
#else
int nearest(float x) { return x >= -0x1p31f && x < 0x1p31f ? (int)__builtin_rintf(x) : -0x7fffffff - 1; }
#endif
