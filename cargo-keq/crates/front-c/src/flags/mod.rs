//! The flags that give a file its meaning, and the arguments that have clang keep it.

mod rules;
mod words;

use std::path::Path;

use self::rules::{Treatment, treatment};
pub(crate) use self::words::{Flag, parse};
use crate::{Clang, Error, is_among};

/// In `c_flags`, takes back every flag before it, and so asks for none of the build's.
pub(crate) const DROP_ALL: &str = "!*";

/// The macros by which clang says that the target can fuse `a * b + c`.
pub(crate) const FUSING: [&str; 3] = ["__FMA__", "__FMA4__", "__ARM_FEATURE_FMA"];

/// The sanitizers that check arithmetic which is defined, or which compiled C gets through.
const ARITHMETIC_CHECKS: &str = "undefined* integer signed-integer-overflow unsigned-* shift* \
    alignment implicit-* float-divide-by-zero pointer-overflow";

/// What stands for `-fno-math-errno` among clang's arguments.
pub(crate) const NO_MATH_ERRNO: &str = "-D__NO_MATH_ERRNO__";

/// What `-fhardened` does to a program's meaning.
const ZEROED_VARIABLES: &str = "-ftrivial-auto-var-init=zero";

/// The flags that give a file its meaning.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Flags {
    passed: Vec<Flag>,
    /// What follows the last `-O`, unless that is `0`.
    optimisation: Option<String>,
    /// What follows the last `-ffp-contract=`.
    contraction: Option<String>,
    /// `-fno-math-errno`.
    leaves_errno_open: bool,
    /// The starts of paths that `__FILE__` has in another form, by the flags' own choice.
    prefix_maps: Vec<(String, String)>,
    /// The starts of our paths, each as the build spells it.
    spellings: Vec<(String, String)>,
    /// Whether some of the file's code is for a processor that can fuse `a * b + c`.
    pub can_fuse: bool,
    /// The arguments that give the project's files the [identity](crate::identity) of another compiler.
    pub identity: Vec<String>,
}

impl Flags {
    pub fn new(words: &[String]) -> Result<Self, Error> {
        Self::of(parse(words, Path::new("")), Path::new(""))
    }

    /// `!PATTERN` among `given` drops the flags before it that match.
    pub fn of(given: Vec<Flag>, directory: &Path) -> Result<Self, Error> {
        let mut kept: Vec<Flag> = Vec::new();
        for flag in given {
            match flag.name.strip_prefix('!') {
                Some(pattern) => kept.retain(|earlier| !earlier.matches(pattern)),
                None => kept.push(flag),
            }
        }
        refuse_fatal_checks(&kept)?;
        let mut flags = Self::default();
        for flag in kept {
            flags.add(flag, directory)?;
        }
        Ok(flags)
    }

    fn add(&mut self, flag: Flag, directory: &Path) -> Result<(), Error> {
        let file_map = flag.value_of("-ffile-prefix-map");
        let map = file_map.or(flag.value_of("-fmacro-prefix-map"));
        if let Some((old, new)) = map.and_then(|map| map.split_once('=')) {
            self.prefix_maps.push((old.to_owned(), new.to_owned()));
        }
        if let Some(specs) = flag.value_of("-specs").or(flag.value_of("--specs")) {
            return match changes_meaning(&directory.join(specs)) {
                true => Err(refusal(&flag, "it adds flags that we cannot follow")),
                false => Ok(()),
            };
        }
        match flag.name.as_str() {
            _ if file_map.is_some() => {}
            "-fno-trapv" => self.passed.retain(|earlier| earlier.name != "-ftrapv"),
            "-fhardened" => self.passed.insert(0, Flag::new(ZEROED_VARIABLES)),
            "-fmath-errno" => self.leaves_errno_open = false,
            "-fno-math-errno" => self.leaves_errno_open = true,
            "-ffp-contract=off" | "-ffp-contract=on" | "-ffp-contract=fast" => {
                self.contraction = flag.value_of("-ffp-contract").map(str::to_owned);
            }
            name if name.starts_with("-O") && name != "-Ofast" => {
                self.optimisation = Some(name[2..].to_owned()).filter(|level| level != "0");
            }
            _ => match treatment(&flag) {
                Treatment::Preprocess | Treatment::Pass => self.passed.push(flag),
                Treatment::Drop => {}
                Treatment::Refuse(why) => return Err(refusal(&flag, why)),
            },
        }
        Ok(())
    }

    /// Has `__FILE__` name what is in `folder` as a build does that calls the folder `spelled`.
    /// Of two spellings for one folder, the first counts.
    pub fn spell(&mut self, folder: &Path, spelled: &Path) {
        let [folder, spelled] = [folder, spelled].map(|it| it.join("").display().to_string());
        // clang takes the first `=` for the end of the path.
        if !folder.contains('=') && self.spellings.iter().all(|(known, _)| *known != folder) {
            self.spellings.push((folder, spelled));
        }
    }

    /// The user's flags that change what a file means, each joined to its value.
    pub fn meaningful(&self) -> Vec<String> {
        let mut joined = Vec::from_iter(self.passed.iter().map(Flag::joined));
        joined.extend(self.optimisation.as_deref().map(|level| match level {
            "s" | "z" => "-Os".to_owned(),
            _ => "-O".to_owned(),
        }));
        joined
    }

    /// The flags whose effect the preprocessor's output does not show.
    pub fn beyond_text(&self) -> Vec<String> {
        let passed = self.passed.iter();
        let passed = passed.filter(|flag| treatment(flag) == Treatment::Pass);
        let contraction = self.can_fuse.then(|| self.contraction_flag());
        let errno = self.leaves_errno_open.then(|| "-fno-math-errno".to_owned());
        (passed.map(Flag::joined).chain(contraction).chain(errno)).collect()
    }

    pub fn allows_contraction(&self) -> bool {
        self.contraction.as_deref() != Some("off")
    }

    /// What `-include` names. We include these ourselves, after our prelude, and so that clang
    /// takes no other compiler's precompiled header for them.
    pub fn forced_headers(&self) -> impl Iterator<Item = &str> {
        self.passed.iter().filter_map(|it| it.value_of("-include"))
    }

    pub fn force_header(&mut self, path: &Path) {
        self.passed
            .push(Flag::with("-include", path.to_string_lossy()));
    }

    /// Whether the last of these two flags is `yes`, if either is there.
    fn last_of(&self, yes: &str, no: &str) -> Option<bool> {
        let mut names = self.passed.iter().map(|flag| flag.name.as_str());
        Some(names.rfind(|&name| name == yes || name == no)? == yes)
    }

    fn has(&self, name: &str) -> bool {
        self.passed.iter().any(|flag| flag.name == name)
    }

    fn defines_signed_overflow(&self) -> bool {
        let wraps = (self.last_of("-fwrapv", "-fno-wrapv"))
            .or_else(|| self.last_of("-fno-strict-overflow", "-fstrict-overflow"));
        wraps == Some(true) || self.has("-ftrapv")
    }

    /// Where nothing can be fused, `off` means the same, and keeps expressions as they are written.
    fn contraction_flag(&self) -> String {
        let asked = self.contraction.as_deref().unwrap_or("on");
        let mode = if self.can_fuse { asked } else { "off" };
        format!("-ffp-contract={mode}")
    }

    /// The user's flags as this release of clang takes them.
    fn for_clang(&self, clang: &Clang) -> Vec<String> {
        let passed = self.passed.iter().filter(|flag| flag.name != "-include");
        let mut words =
            Vec::from_iter(passed.flat_map(Flag::words).map(
                |word| match word.strip_suffix("23") {
                    Some(start @ ("-std=c" | "-std=gnu")) if clang.major < 18 => {
                        format!("{start}2x")
                    }
                    _ => word.to_owned(),
                },
            ));
        if clang.major < 16 && self.has(ZEROED_VARIABLES) {
            let consent =
                "-enable-trivial-auto-var-init-zero-knowing-it-will-be-removed-from-clang";
            words.push(consent.to_owned());
        }
        words
    }

    /// Of several maps that fit a path, clang takes the longest.
    fn file_names(&self) -> impl Iterator<Item = String> {
        let mapped = |spelled: &String| {
            let fitting = (self.prefix_maps.iter()).filter(|(old, _)| spelled.starts_with(old));
            match fitting.max_by_key(|(old, _)| old.len()) {
                Some((old, new)) => format!("{new}{}", &spelled[old.len()..]),
                None => spelled.clone(),
            }
        };
        let spellings = self.spellings.iter();
        (spellings.map(move |(ours, spelled)| (ours.clone(), mapped(spelled))))
            .chain(self.prefix_maps.iter().cloned())
            .map(|(old, new)| format!("-fmacro-prefix-map={old}={new}"))
    }

    /// We choose the optimisation level ourselves, so the macros that show it are set by hand.
    fn common(&self, clang: &Clang) -> Vec<String> {
        let level: &[&str] = match self.optimisation.as_deref() {
            None => &["-U__OPTIMIZE__", "-D__NO_INLINE__"],
            Some("s" | "z") => &["-D__OPTIMIZE__", "-D__OPTIMIZE_SIZE__", "-U__NO_INLINE__"],
            Some(_) => &["-D__OPTIMIZE__", "-U__NO_INLINE__"],
        };
        let ours = [
            "-Wno-everything",
            &self.contraction_flag(),
            // LLVM's `memcpy` allows a copy onto itself, and C's does not.
            "-fno-builtin-memcpy",
            "-fno-builtin-mempcpy",
            // Newer releases make an intrinsic of it, in place of a call to our model.
            "-fno-builtin-modf",
            "-fno-builtin-modff",
        ];
        (level.iter().copied().map(str::to_owned))
            .chain(self.leaves_errno_open.then(|| NO_MATH_ERRNO.to_owned()))
            .chain(self.for_clang(clang))
            .chain(self.file_names())
            .chain(self.identity.iter().cloned())
            .chain(ours.map(str::to_owned))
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
    pub fn for_proof(&self, clang: &Clang) -> Vec<String> {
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
        [self.common(clang), ours.map(str::to_owned).to_vec()].concat()
    }

    /// The arguments for a native build of the same meaning.
    pub fn for_native_run(&self, clang: &Clang) -> Vec<String> {
        let sanitizers = format!("{},integer-divide-by-zero", self.sanitizers());
        let ours = vec![
            "-O0".to_owned(),
            format!("-fsanitize={sanitizers}"),
            format!("-fsanitize-trap={sanitizers}"),
        ];
        // The trap of `-ftrapv` is an abort, and would look like that of a sanitizer.
        let handler = self
            .has("-ftrapv")
            .then(|| "-ftrapv-handler=abort".to_owned());
        [self.common(clang), ours, Vec::from_iter(handler)].concat()
    }
}

fn refusal(flag: &Flag, why: &'static str) -> Error {
    let flag = flag.to_string();
    Error::Flag { flag, why }
}

/// A sanitizer that only reports changes no result. One that ends the program does.
fn refuse_fatal_checks(flags: &[Flag]) -> Result<(), Error> {
    let names = |flag: &Flag, option: &str| {
        let mut checks = flag
            .value_of(option)
            .into_iter()
            .flat_map(|it| it.split(','));
        checks.any(|check| check == "all" || is_among(ARITHMETIC_CHECKS, check))
    };
    let is_fatal = |flag: &&Flag| {
        let options = ["-fsanitize-trap", "-fno-sanitize-recover"];
        flag.name == "-fsanitize-undefined-trap-on-error"
            || (options.iter()).any(|option| flag.name == *option || names(flag, option))
    };
    match flags.iter().find(is_fatal) {
        Some(fatal) if flags.iter().any(|flag| names(flag, "-fsanitize")) => Err(refusal(
            fatal,
            "it ends the program on arithmetic that otherwise gives a result",
        )),
        _ => Ok(()),
    }
}

/// Whether a file of gcc's specs mentions a flag that we would pass on. Those of distributions add
/// only hardening and position-independent code.
fn changes_meaning(specs: &Path) -> bool {
    let bytes = keq_limits::read(specs).unwrap_or_default();
    let text = String::from_utf8_lossy(&bytes);
    let words = text.split(|it: char| it.is_whitespace() || ":;{}".contains(it));
    let mut flags = words.filter(|it| it.starts_with('-') && !is_among("-fpi* -fPI*", it));
    flags.any(|word| {
        let value = rules::takes_value(word).then(String::new);
        let name = word.to_owned();
        matches!(
            treatment(&Flag { name, value }),
            Treatment::Preprocess | Treatment::Pass
        )
    })
}
