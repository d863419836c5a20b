#include <immintrin.h>

int doubled(int x) {
    __m128i lanes = _mm_set1_epi32(x);
    return _mm_cvtsi128_si32(_mm_add_epi32(lanes, lanes));
}
