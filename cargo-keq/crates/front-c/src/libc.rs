//! The C library: its models, and what we know of the functions that have none.

use std::path::{Path, PathBuf};

use keq_ir::is_in_c_library;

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
    strcasestr rawmemchr index rindex";

/// Modelled functions that only read through their second argument.
pub(crate) const COPIERS: &str = "memcpy memmove mempcpy strcpy stpcpy strncpy strcat strncat \
    strlcpy strlcat __keq_raw_memcpy llvm.memcpy.* llvm.memmove.*";

/// Modelled functions whose names ISO C leaves to the program.
pub(crate) const EXTENSIONS: &str = "bcmp bcopy bzero explicit_bzero exp10 exp10f ffs ffsl ffsll \
    finite finitef htonl htons index isascii j0 j1 jn memccpy memmem mempcpy memrchr ntohl ntohs \
    rawmemchr reallocarray rindex stpcpy stpncpy strcasecmp strcasestr strchrnul strdup strlcat \
    strlcpy strncasecmp strndup strnlen strsep strtok_r toascii y0 y1 yn";

/// The headers that declare those.
pub(crate) const HEADERS: &str =
    "ctype.h in.h inet.h malloc.h math.h mathcalls.h stdlib.h string.h strings.h";

/// Functions whose calls an optimiser replaces by its own code, even if the program defines them.
pub(crate) const INLINED_BY_NAME: &str = "abs labs llabs ffs ffsl ffsll isascii isdigit toascii";

/// The functions of the C library that act on the world outside the program, or ask about it.
const EFFECTS: &str = "_Exit _exit abort err errx exit quick_exit verr verrx warn warnx vwarn vwarnx \
    error perror syslog vsyslog openlog closelog __assert_fail \
    printf fprintf dprintf vprintf vfprintf vdprintf __printf_chk __fprintf_chk __dprintf_chk \
    __syslog_chk scanf fscanf __isoc99_scanf __isoc99_fscanf __isoc23_scanf __isoc23_fscanf \
    puts gets putchar getchar putc getc ungetc fputc fgetc fputs fgets fread fwrite fflush \
    putchar_unlocked getchar_unlocked putc_unlocked getc_unlocked fputc_unlocked fgetc_unlocked \
    fputs_unlocked fgets_unlocked fread_unlocked fwrite_unlocked fflush_unlocked \
    fopen fopen64 fdopen freopen fclose fseek fseeko ftell ftello rewind fgetpos fsetpos feof ferror \
    clearerr fileno flockfile funlockfile tmpfile mkstemp mkdtemp popen pclose system remove rename \
    open open64 openat creat close read write pread pread64 pwrite pwrite64 readv writev lseek \
    lseek64 dup dup2 pipe fcntl ioctl flock fsync fdatasync sync truncate ftruncate isatty access \
    stat fstat lstat chmod fchmod chown fchown umask link symlink readlink readlinkat unlink \
    unlinkat mkdir mkfifo rmdir chdir getcwd realpath opendir readdir closedir tcgetattr tcsetattr \
    socket bind connect listen accept shutdown send sendto sendmsg recv recvfrom recvmsg setsockopt \
    getsockopt getsockname getpeername poll select epoll_create1 epoll_ctl epoll_wait gethostname \
    time clock clock_gettime gettimeofday sleep usleep nanosleep sched_yield wait waitpid syscall \
    getenv setenv unsetenv getpid getppid getuid geteuid getgid getegid setuid setgid setsid sysconf \
    getrlimit setrlimit getrandom getentropy arc4random arc4random_buf mprotect mlock munlock msync";

/// Whether it is a function of the C library that is not known to have effects. That a side does
/// not call one shows nothing, and neither does an answer that we make up for it.
pub fn may_be_pure(symbol: &str) -> bool {
    !is_among(EFFECTS, symbol) && is_in_c_library(symbol)
}

/// Library functions that cannot be taken as calls to an unknown function, and why. A final `*`
/// stands for those that the C library has.
const REFUSED: &[(&str, &str)] = &[
    (
        "setjmp _setjmp sigsetjmp __sigsetjmp longjmp _longjmp siglongjmp __longjmp_chk \
         getcontext setcontext makecontext swapcontext",
        "which jumps between functions",
    ),
    (
        "pthread_* thrd_* mtx_* cnd_* tss_* call_once sem_wait sem_post clone",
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
         localeconv fesetround fegetround fesetenv feupdateenv fesetmode feholdexcept feenableexcept fetestexcept feclearexcept feraiseexcept \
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
         strptime strerror strxfrm mktime timegm gmtime gmtime_r localtime localtime_r \
         asctime ctime difftime getline getdelim mmap munmap sbrk brk posix_memalign memalign \
         valloc malloc_usable_size basename __xpg_basename dirname fnmatch regcomp regexec \
         inet_pton inet_ntop inet_aton inet_ntoa inet_addr rand_r swab wcs* wmem* isw* tow* \
         mbrtowc wcrtomb mbstowcs nan nanf remquo remquof sincos sincosf cabs cabsf __mulsc3 __muldc3 __divsc3 __divdc3 \
         __mem* __str* __stp* __sprintf_chk __snprintf_chk \
         __vsnprintf_chk",
        "which is not modelled",
    ),
];

/// The names that compilers keep for themselves.
const BUILT_INS: (&str, &str) = ("__atomic_* __sync_* __builtin_*", "which is not modelled");

/// Why a function without a definition cannot be taken as an unknown one, as a noun phrase.
pub fn refusal(name: &str) -> Option<String> {
    let is_listed = |names: &str| {
        names.split_whitespace().any(|own| own == name)
            || is_among(names, name) && is_in_c_library(name)
    };
    let (_, why) =
        (REFUSED.iter().find(|(names, _)| is_listed(names)))
            .or(is_among(BUILT_INS.0, name).then_some(&BUILT_INS))?;
    Some(format!("a call to `{name}`, {why}"))
}
