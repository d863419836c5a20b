//! The C library: its models, and what we know of the functions that have none.

use std::path::{Path, PathBuf};

use crate::bitcode::Translation;
use crate::file::{GENERATED, write_atomically};
use crate::flags::Flags;
use crate::{Compiler, Error, is_among};

/// One translation unit. It includes no header, so its bitcode depends on clang alone.
const MODELS: &str = concat!(
    include_str!("../libc/prelude.h"),
    include_str!("../libc/ctype.c"),
    include_str!("../libc/string.c"),
    include_str!("../libc/stdlib.c"),
    include_str!("../libc/search.c"),
    include_str!("../libc/math.c"),
);

/// The path of the models' bitcode, which is compiled unless an earlier run has left it.
pub(crate) fn compile(compiler: &Compiler) -> Result<PathBuf, Error> {
    let flags = Flags::new(&["-std=gnu11", "-ffreestanding"].map(str::to_owned))?;
    let text = format!("#line 1 \"{GENERATED}\"\n{MODELS}");
    let identity = format!("{:?} {text}", compiler.clang);
    let source = compiler.output_file("libc", &identity);
    write_atomically(&source, &text)?;
    let translation = Translation {
        compiler,
        directory: &compiler.output,
        flags: &flags,
        source: &source,
        name: Path::new("the model of the C library"),
    };
    translation.compile(None)
}

/// Common symbols for which the models have no code. Code that names no others goes without them.
pub(crate) const NOT_IN_MODELS: &str = "llvm.* __ubsan_handle_* __keq_raw_memcpy __assert_fail abort \
    exit printf fprintf puts fputs putchar putc fputc fflush stdout stderr";

/// Functions of which only the sign of the result is specified.
pub(crate) const COMPARISONS: &str = "strcmp strncmp strcasecmp strncasecmp strcoll memcmp bcmp";

/// Functions that set `errno` in the C library, and not in the copies that Rust's runtime has.
pub(crate) const COPIED_BY_RUST: &str = "sqrt sqrtf fdim fdimf fmod fmodf";

/// Modelled functions that write nothing, keep no pointer, and return none.
pub(crate) const READERS: &str = "strcmp strncmp strcasecmp strncasecmp strcoll memcmp bcmp strlen \
    strnlen strspn strcspn atoi atol atoll abs labs llabs tolower toupper fabs fabsf __ctype_*";

/// Modelled functions that write nothing, and return a pointer into their first argument.
pub(crate) const FINDERS: &str = "memchr memrchr memmem strchr strrchr strchrnul strstr strpbrk \
    index rindex";

/// Modelled functions that only read through their second argument.
pub(crate) const COPIERS: &str = "memcpy memmove mempcpy strcpy stpcpy strncpy strcat strncat \
    strlcpy strlcat __keq_raw_memcpy llvm.memcpy.* llvm.memmove.*";

/// Library functions that cannot be taken as calls to an unknown function, and why.
const REFUSED: &[(&str, &str)] = &[
    (
        "setjmp _setjmp sigsetjmp __sigsetjmp longjmp _longjmp siglongjmp __longjmp_chk \
         getcontext setcontext makecontext swapcontext",
        "which jumps between functions",
    ),
    (
        "pthread_* thrd_* mtx_* cnd_* tss_* call_once sem_wait sem_post clone omp_*",
        "which is about threads",
    ),
    (
        "signal __sysv_signal sigaction raise kill alarm pause sigsuspend",
        "which is about signals",
    ),
    (
        "fork vfork daemon execl execle execlp execv execve execvp execvpe fexecve",
        "which replaces or copies the process",
    ),
    (
        "strtok rand srand random srandom drand48 lrand48 mrand48 srand48 setlocale uselocale \
         localeconv fesetround fegetround fesetenv fetestexcept feclearexcept feraiseexcept \
         getopt getopt_long setvbuf setbuf putenv mblen mbtowc wctomb lgamma lgammaf hcreate \
         hsearch",
        "which has hidden state",
    ),
    (
        "atexit at_quick_exit on_exit qsort_r lfind lsearch tsearch tfind tdelete twalk ftw nftw \
         scandir",
        "which calls back into the program",
    ),
    (
        "sprintf snprintf vsprintf vsnprintf asprintf vasprintf sscanf vsscanf __isoc99_sscanf \
         __isoc99_vsscanf __isoc23_sscanf __isoc23_vsscanf strtod strtof strtold atof strftime \
         strptime strerror strxfrm strverscmp mktime timegm gmtime gmtime_r localtime localtime_r \
         asctime ctime difftime getline getdelim mmap munmap sbrk brk posix_memalign memalign \
         valloc malloc_usable_size basename __xpg_basename dirname fnmatch regcomp regexec \
         inet_pton inet_ntop inet_aton inet_ntoa inet_addr rand_r swab wcs* wmem* isw* tow* \
         mbrtowc wcrtomb mbstowcs nan nanf remquo remquof sincos sincosf cabs cabsf __mul* __div* \
         __atomic_* __sync_* __builtin_* __mem* __str* __stp* __sprintf_chk __snprintf_chk \
         __vsnprintf_chk",
        "which is not modelled",
    ),
];

/// Why a function without a definition cannot be taken as an unknown one, as a noun phrase.
pub fn refusal(name: &str) -> Option<String> {
    let (_, why) = REFUSED.iter().find(|(names, _)| is_among(names, name))?;
    Some(format!("a call to `{name}`, {why}"))
}
