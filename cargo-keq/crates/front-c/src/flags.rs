//! The user's compiler flags: which we pass on, which cannot matter, and which we refuse.

use crate::{Error, is_among};

/// What we do with a flag.
#[derive(Clone, Copy)]
enum Treatment {
    /// It gives the source its meaning, and clang's output shows that meaning.
    Pass,
    /// It is about diagnostics, output files, linking or optimisation.
    Drop,
    Refuse(&'static str),
}

/// Flags whose value may be the next argument.
const WITH_VALUE: &[(&str, Treatment)] = &[
    (
        "-D -U -I -include -imacros -isystem -iquote -idirafter -isysroot --sysroot",
        Treatment::Pass,
    ),
    (
        "-o -MF -MT -MQ -MJ -l -L -Xlinker -Xassembler --param",
        Treatment::Drop,
    ),
];

/// The first match counts. A final `*` stands for any text, and `-fname` for `-fno-name` too.
const RULES: &[(&str, Treatment)] = &[
    (
        "-fno-fast-math -fno-finite-math-only -fno-unsafe-math-optimizations -fno-rounding-math \
         -fno-associative-math -fno-reciprocal-math -fsigned-zeros -ffp-contract=off -fmath-errno \
         -ftrapping-math -fexcess-precision=* -mfpmath=sse -m64 -xc -fno-openmp -fno-trapv",
        Treatment::Drop,
    ),
    (
        "-ffast-math -Ofast -ffinite-math-only -funsafe-math-optimizations -fassociative-math \
         -freciprocal-math -fno-signed-zeros -fno-honor-* -fapprox-func -ffp-* -frounding-math \
         -fdenormal-* -mfpmath=* -mdaz-ftz -mrecip* -msoft-float -mno-sse -mno-sse2 \
         -mgeneral-regs-only",
        Treatment::Refuse("it changes floating-point results in ways that are not modelled"),
    ),
    (
        "-m32 -m16 -mx32 -target --target=* -arch -mabi=* -mthumb -marm -mbig-endian",
        Treatment::Refuse("C is read for the machine that runs the proof"),
    ),
    ("-fopenmp*", Treatment::Refuse("threads are not modelled")),
    (
        "-x* -std=c++* -std=gnu++*",
        Treatment::Refuse("only C is read"),
    ),
    ("-Wp,-M*", Treatment::Drop),
    (
        "-D* -U* -I* -Wp,-D* -Wp,-U* -isystem* -iquote* -idirafter* --sysroot=* -nostdinc \
         -nostdlibinc -nobuiltininc -undef -std=* --std=* -ansi -trigraphs -ftrigraphs -pthread \
         -fwrapv -ftrapv -fstrict-overflow -fsigned-char -funsigned-char -fshort-enums \
         -fshort-wchar -fpack-struct* -fsigned-bitfields -mms-bitfields -mno-ms-bitfields \
         -fms-extensions -fgnu89-inline -fgnuc-version=* -fasm -fdollars-in-identifiers -fcommon \
         -fbuiltin -fno-builtin* -ffreestanding -fhosted -fpic -fPIC -fpie -fPIE \
         -ftrivial-auto-var-init=* -finput-charset=* -fexec-charset=* -fbracket-depth=* \
         -fmacro-prefix-map=* -march=* -mcpu=*",
        Treatment::Pass,
    ),
    (
        "-Wp,* @*",
        Treatment::Refuse("give the flags in it one by one"),
    ),
    (
        "-c -S -s -v -w -W* -pedantic* -g* -pipe -M* -o* -l* -L* -shared -static* -rdynamic -pie \
         -no-pie -nostdlib -nostartfiles -pg --coverage --param=* -Qunused-arguments -mtune=* \
         -fdiagnostics-* -fcolor-diagnostics -fmessage-length=* -ferror-limit=* -fmax-errors=* \
         -fpermissive -fsanitize* -fstack-* -fcf-protection* -mbranch-protection=* -fprofile-* \
         -ftest-coverage -fcoverage-* -flto* -ffat-lto-objects -fuse-* -fvisibility* \
         -ffunction-sections -fdata-sections -fomit-frame-pointer -momit-leaf-frame-pointer \
         -mno-omit-leaf-frame-pointer -mno-red-zone -mcmodel=* -fplt -fident \
         -fsemantic-interposition -fexceptions -funwind-tables -fasynchronous-unwind-tables \
         -fdebug-* -ffile-prefix-map=* -frecord-* -fstrict-aliasing -fstrict-flex-arrays* \
         -fdelete-null-pointer-checks -fno-math-errno -fno-trapping-math -finline* -funroll-* \
         -fvectorize -fslp-vectorize -ftree-* -fipa-* -falign-* -fgcse* -fjump-tables \
         -foptimize-sibling-calls -fmerge-* -fstrength-reduce -fzero-initialized-in-bss \
         -fzero-call-used-regs=* -faggressive-loop-optimizations -fconserve-stack",
        Treatment::Drop,
    ),
    // Instruction set extensions define macros, and so choose code.
    (
        "-msse* -mssse3 -mavx* -mno-sse* -mno-avx* -maes -mpclmul -mpopcnt -mbmi* -mlzcnt -msha \
         -mcrc32 -mfma -mmmx -mno-mmx -madx -mcx16 -mf16c -mmovbe -mrdrnd",
        Treatment::Pass,
    ),
];

fn look_up(table: &[(&str, Treatment)], flag: &str) -> Option<Treatment> {
    let (_, treatment) = table
        .iter()
        .find(|(patterns, _)| is_among(patterns, flag))?;
    Some(*treatment)
}

fn treatment(flag: &str) -> Treatment {
    look_up(RULES, flag)
        .or_else(|| look_up(RULES, &format!("-f{}", flag.strip_prefix("-fno-")?)))
        .unwrap_or(Treatment::Refuse(
            "we do not know what it does to the program's meaning",
        ))
}

/// Whether the argument after `flag` is its value.
pub(crate) fn takes_value(flag: &str) -> bool {
    flag == "-x" || look_up(WITH_VALUE, flag).is_some()
}

/// The flags that give a file its meaning.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Flags {
    passed: Vec<String>,
    /// What follows the last `-O`, unless that is `0`.
    optimisation: Option<String>,
}

impl Flags {
    pub fn new(given: &[String]) -> Result<Self, Error> {
        let mut flags = Self::default();
        let mut given = given.iter().cloned();
        while let Some(mut flag) = given.next() {
            let refuse = |flag, why| Err(Error::Flag { flag, why });
            if takes_value(&flag) {
                let Some(value) = given.next() else {
                    return refuse(flag, "its value is missing");
                };
                match look_up(WITH_VALUE, &flag) {
                    Some(Treatment::Pass) => flags.passed.extend([flag, value]),
                    None if value != "c" => return refuse(format!("-x {value}"), "only C is read"),
                    _ => {}
                }
            } else if flag == "-fno-trapv" {
                flags.passed.retain(|earlier| earlier != "-ftrapv");
            } else if flag.starts_with("-O") && flag != "-Ofast" {
                flags.optimisation = Some(flag.split_off(2)).filter(|level| level != "0");
            } else {
                match treatment(&flag) {
                    Treatment::Pass => flags.passed.push(flag),
                    Treatment::Drop => {}
                    Treatment::Refuse(why) => return refuse(flag, why),
                }
            }
        }
        Ok(flags)
    }

    /// The user's flags that change what a file means, each joined to its value.
    pub fn meaningful(&self) -> Vec<String> {
        let (mut passed, mut joined) = (self.passed.iter(), Vec::new());
        while let Some(flag) = passed.next() {
            let value = takes_value(flag).then(|| passed.next()).flatten();
            joined.push(format!("{flag}{}", value.map_or("", String::as_str)));
        }
        joined.extend(self.optimisation.as_deref().map(|level| match level {
            "s" | "z" => "-Os".to_owned(),
            _ => "-O".to_owned(),
        }));
        joined
    }

    /// Whether the last of these two flags is `yes`, if either is there.
    fn last_of(&self, yes: &str, no: &str) -> Option<bool> {
        let last = self
            .passed
            .iter()
            .rfind(|&flag| flag == yes || flag == no)?;
        Some(last == yes)
    }

    fn defines_signed_overflow(&self) -> bool {
        let wraps = (self.last_of("-fwrapv", "-fno-wrapv"))
            .or_else(|| self.last_of("-fno-strict-overflow", "-fstrict-overflow"));
        wraps == Some(true) || self.passed.iter().any(|flag| flag == "-ftrapv")
    }

    /// We choose the optimisation level ourselves, so the macros that show it are set by hand.
    fn common(&self) -> Vec<String> {
        let level: &[&str] = match self.optimisation.as_deref() {
            None => &["-U__OPTIMIZE__", "-D__NO_INLINE__"],
            Some("s" | "z") => &["-D__OPTIMIZE__", "-D__OPTIMIZE_SIZE__", "-U__NO_INLINE__"],
            Some(_) => &["-D__OPTIMIZE__", "-U__NO_INLINE__"],
        };
        let ours = [
            "-Wno-everything",
            "-ffp-contract=off",
            // It turns some undefined behaviour into aborts, and changes nothing else.
            "-U_FORTIFY_SOURCE",
            // LLVM's `memcpy` allows a copy onto itself, and C's does not.
            "-fno-builtin-memcpy",
            "-fno-builtin-mempcpy",
            // Newer releases make an intrinsic of it, in place of a call to our model.
            "-fno-builtin-modf",
            "-fno-builtin-modff",
        ];
        (level.iter().copied())
            .chain(self.passed.iter().map(String::as_str))
            .chain(ours)
            .map(str::to_owned)
            .collect()
    }

    /// The checks that make undefined arithmetic explicit. The lowering itself checks divisors.
    fn sanitizers(&self) -> String {
        let always = "shift,float-cast-overflow,builtin";
        if self.defines_signed_overflow() {
            always.to_owned()
        } else {
            format!("{always},signed-integer-overflow")
        }
    }

    /// The arguments that have clang write the bitcode that we prove things about.
    pub fn for_proof(&self) -> Vec<String> {
        let sanitizers = format!("{},vla-bound", self.sanitizers());
        let ours = [
            // Only an optimising build marks where each variable's life starts and ends.
            "-O1",
            "-Xclang",
            "-disable-llvm-passes",
            "-g",
            "-femit-all-decls",
            "-fno-discard-value-names",
            "-fno-color-diagnostics",
            "-ferror-limit=5",
            // Each check then calls a handler of its own, without arguments; traps would be merged.
            "-fsanitize-minimal-runtime",
            &format!("-fsanitize={sanitizers}"),
            &format!("-fno-sanitize-recover={sanitizers}"),
            // clang folds a constant `1 / 0` away. A trap tells it from an overflowing division.
            "-fsanitize=integer-divide-by-zero",
            "-fsanitize-trap=integer-divide-by-zero",
            "-emit-llvm",
            "-c",
        ];
        [self.common(), ours.map(str::to_owned).to_vec()].concat()
    }

    /// The arguments for a native build of the same meaning.
    pub fn for_native_run(&self) -> Vec<String> {
        let sanitizers = format!("{},integer-divide-by-zero", self.sanitizers());
        let ours = vec![
            "-O0".to_owned(),
            format!("-fsanitize={sanitizers}"),
            format!("-fsanitize-trap={sanitizers}"),
        ];
        [self.common(), ours].concat()
    }
}
