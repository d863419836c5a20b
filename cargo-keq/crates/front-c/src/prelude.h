/* No function may opt out of the checks for undefined behaviour. */
#define no_sanitize(...) annotate("")
#define __no_sanitize__(...) annotate("")
#define disable_sanitizer_instrumentation annotate("")

/* clang 14 cannot compile one of this header's functions. No build notices unless it calls that,
 * but we have every function compiled. `<immintrin.h>` includes the header. */
#if __clang_major__ < 15 && !defined __AMXINT8__
#define __AMXINTRIN_H
#endif

/* Code that asks for our sanitizers would not be the code that ships. The built-in macro cannot be
 * wrapped, so its twin stands in, which differs only in offering C11's features to older C. */
#undef __has_feature
#define __has_feature(name) __KEQ_SECOND_OF(__KEQ_FEATURE_##name, __has_extension(name), )
#define __KEQ_SECOND_OF(...) __KEQ_SECOND(__VA_ARGS__)
#define __KEQ_SECOND(first, second, ...) second
#define __KEQ_FEATURE_undefined_behavior_sanitizer , 0
#define __KEQ_FEATURE_address_sanitizer , 0
#define __KEQ_FEATURE_memory_sanitizer , 0
#if __STDC_VERSION__ < 201112
#define __KEQ_FEATURE_c_alignas , 0
#define __KEQ_FEATURE_c_alignof , 0
#define __KEQ_FEATURE_c_atomic , 0
#define __KEQ_FEATURE_c_generic_selections , 0
#define __KEQ_FEATURE_c_static_assert , 0
#define __KEQ_FEATURE_c_thread_local , 0
#endif
