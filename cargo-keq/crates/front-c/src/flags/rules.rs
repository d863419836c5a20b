//! Which flags we pass on, which cannot matter, and which we refuse.

use std::env::consts::ARCH;

use super::Flag;
use crate::is_among;

/// What we do with a flag.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Treatment {
    /// It is passed on, and the preprocessor's output shows all that it does.
    Preprocess,
    /// It is passed on, and changes what the preprocessed text means.
    Pass,
    /// It is about diagnostics, output files, linking, hardening or optimisation.
    Drop,
    Refuse(&'static str),
}

use Treatment::{Drop, Pass, Preprocess, Refuse};

const OTHER_TARGET: Treatment = Refuse("C is read for the machine that runs the proof");
const OTHER_LANGUAGE: Treatment = Refuse("only C is read");
const UNKNOWN: Treatment = Refuse("we do not know what it does to the program's meaning");

/// Flags whose value may be the next argument.
const WITH_VALUE: &[(&str, Treatment)] = &[
    (
        "-D -U -I -include -imacros -isystem -iquote -idirafter -isysroot --sysroot",
        Preprocess,
    ),
    (
        "-o -MF -MT -MQ -MJ -l -L -B -T -u -z -Xlinker -Xassembler --param -dumpbase -dumpdir \
         -dumpbase-ext -aux-info -resource-dir -gcc-toolchain --serialize-diagnostics",
        Drop,
    ),
    (
        "-include-pch",
        Refuse("the header that it was made from is not known; name that with `-include`"),
    ),
    (
        "-x -target -arch -specs -Xclang -Xpreprocessor -mllvm -iprefix -iwithprefix \
         -iwithprefixbefore -ivfsoverlay --config",
        UNKNOWN,
    ),
];

/// The first match counts. A final `*` stands for any text, `-fname` for `-fno-name` too, and
/// `-mname` for `-mno-name`.
const RULES: &[(&str, Treatment)] = &[
    (
        "-fno-fast-math -fno-finite-math-only -fno-unsafe-math-optimizations -fno-rounding-math \
         -fno-associative-math -fno-reciprocal-math -fsigned-zeros -ftrapping-math \
         -fsignaling-nans -fexcess-precision=* -ffp-exception-behavior=* -mfpmath=sse -mieee-fp \
         -mhard-float -fdenormal-fp-math=ieee -m64 -mlittle-endian -mabi=sysv -mabi=lp64 -xc \
         -xc-header -xnone -fno-openmp -fopenmp-simd",
        Drop,
    ),
    (
        "-ffast-math -Ofast -ffinite-math-only -funsafe-math-optimizations -fassociative-math \
         -freciprocal-math -fno-signed-zeros -fno-honor-* -fapprox-func -ffp-* -frounding-math \
         -fdenormal-* -fsingle-precision-constant -mfpmath=* -mdaz-ftz -mrecip* -msoft-float \
         -mno-sse -mno-sse2 -mgeneral-regs-only",
        Refuse("it changes floating-point results in ways that are not modelled"),
    ),
    (
        "-m32 -m16 -mx32 --target=* -mabi=* -mthumb -marm -mbig-endian",
        OTHER_TARGET,
    ),
    ("-fopenmp*", Refuse("threads are not modelled")),
    ("-x* -std=c++* -std=gnu++*", OTHER_LANGUAGE),
    (
        "-funsigned-bitfields -fno-signed-bitfields",
        Refuse("clang has only signed bit-fields"),
    ),
    ("@*", Refuse("that file of flags cannot be read")),
    // Instruction set extensions define macros, and so choose code.
    (
        "-D* -U* -I* -Wp,* -isystem* -iquote* -idirafter* --sysroot=* -nostdinc -nostdlibinc \
         -nobuiltininc -undef -std=* --std=* -ansi -trigraphs -ftrigraphs -pthread -fpic -fPIC \
         -fpie -fPIE -fgnuc-version=* -fasm -fdollars-in-identifiers -finput-charset=* \
         -fbracket-depth=* -fmacro-prefix-map=* -march=* -mcpu=* -msse* -mssse3 -mavx* -maes \
         -mpclmul -mpopcnt -mbmi* -mlzcnt -msha -mcrc32 -mfma -mfma4 -mmmx -m3dnow* -madx -mcx16 \
         -mf16c -mmovbe -mrdrnd -mrdseed -mxop -mgfni -mvaes -mvpclmulqdq -mxsave* -mfxsr -msahf \
         -mprfchw -mfsgsbase -mclflushopt -mclwb -mrtm -mtbm -mshstk -mamx-* -mwaitpkg",
        Preprocess,
    ),
    (
        "-fwrapv -ftrapv -fstrict-overflow -fsigned-char -funsigned-char -fshort-enums \
         -fshort-wchar -fpack-struct* -fsigned-bitfields -mms-bitfields -fms-extensions \
         -fgnu89-inline -fcommon -fbuiltin -fno-builtin* -ffreestanding -fhosted \
         -ftrivial-auto-var-init=* -fexec-charset=*",
        Pass,
    ),
    // Diagnostics and further output.
    (
        "-c -S -s -v -w -H -W* -pedantic* --pedantic* -g* -pipe -M* -o* -p -pg --coverage \
         -save-temps* -Qunused-arguments -R* -fdiagnostics-* -fcolor-diagnostics \
         -fansi-escape-codes -fcaret-diagnostics -fshow-* -fmessage-length=* -ferror-limit=* \
         -fmax-errors=* -fmacro-backtrace-limit=* -ftrack-macro-expansion* -fpermissive \
         -fsyntax-only -fanalyzer* -ftime-* -fdump-* -fopt-info* -fsave-optimization-record* \
         -fcallgraph-info* -fverbose-asm -fcrash-diagnostics* -fdebug-* -fstandalone-debug \
         -flimit-debug-info -feliminate-unused-debug-* -fvar-tracking* -fdwarf* \
         -fworking-directory -ffile-compilation-dir=* -frecord-* -fident -frandom-seed=* \
         -fprofile-* -fauto-profile* -ftest-coverage -fcoverage-* -fplugin=annobin \
         -iplugindir=*",
        Drop,
    ),
    // The driver's own workings, and linking.
    (
        "-l* -L* -B* -shared* -static* -rdynamic -pie -no-pie -nostdlib -nostartfiles \
         -nodefaultlibs -stdlib=* -rtlib=* --rtlib=* -unwindlib=* --unwindlib=* --ld-path=* \
         --gcc-toolchain=* --gcc-install-dir=* -resource-dir=* --no-default-config \
         --start-no-unused-arguments --end-no-unused-arguments -canonical-prefixes \
         -no-canonical-prefixes -fcanonical-system-headers -integrated-as -no-integrated-as \
         -fintegrated-* -fpch-* -fmodule-name=* -fmodule-map-file* -fmodules-strict-decluse \
         -fcxx-modules -frtti -fthreadsafe-statics -flto* -ffat-lto-objects -fsplit-lto-unit \
         -fuse-* -fvisibility* -ffunction-sections -fdata-sections -funique-* -faddrsig -fplt \
         -fsemantic-interposition -fdirect-access-external-data -fgnu-unique -fcommon-* \
         -ftls-model=* -mtls-* -mcmodel=* -moutline* -fzero-initialized-in-bss",
        Drop,
    ),
    // Hardening, and the frames that unwinders and profilers need.
    (
        "-fsanitize* -fstack-* -fcf-protection* -mbranch-protection=* -mindirect-branch* \
         -mfunction-return=* -mretpoline* -mharden-sls=* -mspeculative-load-hardening -mlvi-* \
         -mstack-protector-* -fharden-* -fzero-call-used-regs=* -fstrict-flex-arrays* \
         -fomit-frame-pointer -momit-leaf-frame-pointer -mred-zone -mfentry -mrecord-mcount \
         -fpatchable-function-entry=* -fexceptions -funwind-tables -fasynchronous-unwind-tables \
         -mstackrealign -mpreferred-stack-boundary=* -mincoming-stack-boundary=*",
        Drop,
    ),
    // Optimisation.
    (
        "--param=* -mtune=* -mprefer-vector-width=* -mvzeroupper -maccumulate-outgoing-args \
         -mbranches-within-32B-boundaries -fstrict-aliasing -fdelete-null-pointer-checks \
         -fwrapv-pointer -fallow-store-data-races -finline* -fkeep-* -funroll-* -fvectorize \
         -fslp-vectorize -fvect-cost-model=* -ftree-* -fipa-* -falign-* -fgcse* -fjump-tables \
         -foptimize-* -fmerge-* -fstrength-reduce -faggressive-loop-optimizations \
         -fconserve-stack -fexpensive-optimizations -fgraphite* -floop-* -fpeel-loops \
         -funswitch-loops -fsplit-loops -fsplit-paths -ftracer -fweb -frename-registers \
         -freorder-* -fsched* -fcrossjumping -fivopts -fif-conversion* -fpartial-inlining \
         -fprefetch-loop-arrays -fpredictive-commoning -ftoplevel-reorder -funit-at-a-time \
         -fdevirtualize* -fcaller-saves -fdefer-pop -fguess-branch-probability \
         -fisolate-erroneous-paths-* -fshrink-wrap* -fmove-loop-invariants -fcode-hoisting",
        Drop,
    ),
];

/// What `-Xclang` may hand to the compiler proper without effect.
const IDLE_IN_FRONT_END: &str = "-emit-pch -fno-pch-timestamp -fno-validate-pch -fcolor-diagnostics \
    -fdebug-* -fno-cxx-modules -fmodule-map-file-home-is-cwd -fuse-ctor-homing";

fn look_up(table: &[(&str, Treatment)], flag: &str) -> Option<Treatment> {
    let (_, treatment) = table
        .iter()
        .find(|(patterns, _)| is_among(patterns, flag))?;
    Some(*treatment)
}

/// Whether the argument after `flag` is its value.
pub(super) fn takes_value(flag: &str) -> bool {
    look_up(WITH_VALUE, flag).is_some()
}

pub(super) fn treatment(flag: &Flag) -> Treatment {
    let name = flag.name.as_str();
    if let Some(triple) = flag.value_of("-target").or(flag.value_of("--target")) {
        return if is_host(triple) { Drop } else { OTHER_TARGET };
    }
    match (name, flag.value.as_deref()) {
        ("-x", Some("c" | "c-header" | "none")) => Drop,
        ("-x", Some(_)) => OTHER_LANGUAGE,
        ("-arch", Some(_)) => OTHER_TARGET,
        ("-Xclang", Some(inner)) if is_among(IDLE_IN_FRONT_END, inner) => Drop,
        (_, Some(_)) => look_up(WITH_VALUE, name).unwrap_or(UNKNOWN),
        (_, None) if takes_value(name) => Refuse("its value is missing"),
        (_, None) => {
            let positive = || {
                let (kind, rest) = name.split_once("no-")?;
                look_up(RULES, &format!("{kind}{rest}")).filter(|_| matches!(kind, "-f" | "-m"))
            };
            look_up(RULES, name).or_else(positive).unwrap_or(UNKNOWN)
        }
    }
}

/// Whether a target triple names this machine, with any vendor or none.
fn is_host(triple: &str) -> bool {
    let triple = triple
        .replace("amd64", "x86_64")
        .replace("arm64", "aarch64");
    let parts = Vec::from_iter(triple.split('-'));
    matches!(parts[..], [ARCH, .., "linux"] | [ARCH, .., "linux", "gnu"])
        || cfg!(target_env = "musl") && matches!(parts[..], [ARCH, .., "linux", "musl"])
}
