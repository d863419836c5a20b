//! Which of the standard library's tuned routines have plain models, and their compilation.
//!
//! The models are the crate in `models/`. The LLVM route reads one in place of its routine. In MIR
//! the routines are inlined, so that route can only hand such a pair over.

use std::any::Any;
use std::cell::OnceCell;
use std::fs;
use std::path::{Path, PathBuf};

use keq_front_llvm::{Dialect, Source};

use crate::{Crate, Error, compile, files};

/// How the symbols of the models begin.
pub const PREFIX: &str = "__keq_model_";

const SOURCES: [(&str, &str); 3] = [
    ("lib.rs", include_str!("../models/lib.rs")),
    ("slices.rs", include_str!("../models/slices.rs")),
    ("strings.rs", include_str!("../models/strings.rs")),
];

/// Besides those of the LLVM route. A model checks no more than its routine does in the sysroot.
const FLAGS: [&str; 11] = [
    "--crate-name=keq_models",
    "--crate-type=lib",
    "--edition=2024",
    "--emit=llvm-bc",
    "--error-format=json",
    "--cap-lints=allow",
    "-Ccodegen-units=1",
    "-Cdebuginfo=2",
    "-Zmir-opt-level=1",
    "-Zub-checks=no",
    "-Zprint-type-sizes",
];

/// Where the debug info says that the models are, which makes them library code.
const FOLDER: &str = "/rustc/plain-models";

/// What `#` stands for in a path.
const NUMBERS: [&str; 15] = [
    "u8", "u16", "u32", "u64", "u128", "usize", "i8", "i16", "i32", "i64", "i128", "isize", "f32",
    "f64", "char",
];

/// The private types that the models mirror, by their modules and names.
const UTF8_ERROR: Mirror = Some(("std::str", "Utf8Error"));
const CHAR_SEARCHER: Mirror = Some(("std::str::pattern", "CharSearcher<'_>"));
const TWO_WAY: Mirror = Some(("std::str::pattern", "TwoWaySearcher"));

type Mirror = Option<(&'static str, &'static str)>;

/// The demangled symbol of each routine, its model, and the type whose fields that must know.
#[rustfmt::skip]
const ROUTINES: &[(&str, &str, Mirror)] = &[
    ("core::slice::memchr::memchr", "memchr", None),
    ("core::slice::memchr::memchr_aligned", "memchr", None),
    ("core::slice::memchr::memrchr", "memrchr", None),
    ("<[u8]>::is_ascii", "is_ascii", None),
    ("<str>::is_ascii", "is_ascii", None),
    ("core::slice::ascii::is_ascii::runtime", "is_ascii", None),
    ("<[u8]>::eq_ignore_ascii_case", "eq_ignore_ascii_case", None),
    ("<str>::eq_ignore_ascii_case", "eq_ignore_ascii_case", None),
    ("<# as core::slice::cmp::SliceContains>::slice_contains", "contains_#", None),
    ("<[#]>::is_sorted", "is_sorted_#", None),
    ("<[#]>::sort", "sort_#", None),
    ("<[#]>::sort_unstable", "sort_#", None),
    ("<[#]>::swap_with_slice", "swap_with_slice_#", None),
    ("<[#]>::rotate_left", "rotate_left_#", None),
    ("<[#]>::rotate_right", "rotate_right_#", None),
    ("<core::str::iter::Chars as core::iter::traits::iterator::Iterator>::count", "count_chars", None),
    ("<core::str::iter::Chars as core::iter::traits::iterator::Iterator>::advance_by", "advance_by", None),
    ("core::str::converts::from_utf8", "from_utf8", UTF8_ERROR),
    ("core::str::converts::from_utf8_mut", "from_utf8", UTF8_ERROR),
    ("<core::ffi::c_str::CStr>::to_str", "to_str", UTF8_ERROR),
    ("<core::ffi::c_str::CStr>::from_bytes_until_nul", "from_bytes_until_nul", None),
    ("<core::ffi::c_str::CStr>::from_bytes_with_nul", "from_bytes_with_nul", None),
    ("<alloc::ffi::c_str::CString>::new::<&[u8]>", "new_c_string", None),
    ("<alloc::ffi::c_str::CString>::new::<&str>", "new_c_string", None),
    ("<core::str::pattern::CharSearcher as core::str::pattern::Searcher>::next_match", "next_char", CHAR_SEARCHER),
    ("<core::str::pattern::CharSearcher as core::str::pattern::ReverseSearcher>::next_match_back", "next_char_back", CHAR_SEARCHER),
    ("<&str as core::str::pattern::Pattern>::is_contained_in", "is_contained_in", None),
    ("<str>::find::<&str>", "find", None),
    ("<str>::rfind::<&str>", "rfind", None),
    ("<core::str::pattern::TwoWaySearcher>::next::<core::str::pattern::MatchOnly>", "next_string", TWO_WAY),
    ("<core::str::pattern::TwoWaySearcher>::next_back::<core::str::pattern::MatchOnly>", "next_string_back", TWO_WAY),
];

/// How MIR names those that rustc inlines, or what they are inlined with. A mistake here can only
/// choose the worse route.
const INLINED: &[&str] = &[
    "core::slice::memchr::memchr",
    "core::slice::ascii::is_ascii",
    "core::slice::ascii::<impl [u8]>::eq_ignore_ascii_case",
    "<# as core::slice::cmp::SliceContains>::slice_contains",
    "core::slice::<impl [#]>::is_sorted",
    "std::slice::<impl [#]>::sort",
    "core::slice::<impl [#]>::sort_unstable",
    "core::slice::<impl [#]>::swap_with_slice",
    "core::slice::<impl [#]>::rotate_left",
    "core::slice::<impl [#]>::rotate_right",
    "core::str::count::count_chars",
    "<std::str::Chars<'{erased}> as std::iter::Iterator>::advance_by",
    "core::str::<impl str>::contains::<&'{erased} str>",
];

/// If `path` fits `pattern`, the type that its `#` stands for, if it has one.
fn fit<'a>(pattern: &str, path: &'a str) -> Option<&'a str> {
    let Some((before, after)) = pattern.split_once('#') else {
        return (pattern == path).then_some("");
    };
    let ty = path.strip_prefix(before)?.strip_suffix(after)?;
    NUMBERS.contains(&ty).then_some(ty)
}

/// Whether the other route has a model of the inlined callee that MIR names so.
pub fn is_modelled_inline(callee: &str) -> bool {
    INLINED.iter().any(|it| fit(it, callee).is_some())
}

/// The models for one crate's toolchain, which are compiled when a routine is first reached.
pub struct Models {
    krate: Crate,
    /// What it returns is held while they are.
    compiling: Box<dyn Fn() -> Box<dyn Any>>,
    /// What the compiler has printed of their types, unless it rejects them.
    layouts: OnceCell<Option<String>>,
}

impl Models {
    pub fn new<Guard: 'static>(krate: &Crate, compiling: impl Fn() -> Guard + 'static) -> Self {
        Self {
            krate: krate.clone(),
            compiling: Box::new(move || Box::new(compiling())),
            layouts: OnceCell::new(),
        }
    }

    /// The symbol of the model for the standard library's function with this demangled `path`.
    pub fn symbol(&self, path: &str) -> Option<String> {
        let mut routines = ROUTINES.iter();
        let (ty, model, mirror) = routines.find_map(|it| Some((fit(it.0, path)?, it.1, it.2)))?;
        let layouts = self.layouts.get_or_init(|| {
            let _guard = (self.compiling)();
            self.compile().ok()
        });
        let layouts = layouts.as_ref()?;
        mirror
            .is_none_or(|(module, name)| is_mirrored(layouts, module, name))
            .then(|| format!("{PREFIX}{}", model.replace('#', ty)))
    }

    /// The module of all models, once [`Self::symbol`] has named one.
    pub fn module(&self) -> Result<Source, Error> {
        Ok(Source {
            name: "the models of the standard library".to_owned(),
            bytes: files::read(&self.directory().join("keq_models.bc"))?,
            dialect: Dialect::Strict,
        })
    }

    /// All profiles share it. The names of the standard library's files tell toolchains apart.
    fn directory(&self) -> PathBuf {
        let libraries = fs::read_dir(&self.krate.toolchain.libraries).into_iter();
        let mut libraries = Vec::from_iter(libraries.flatten().flatten().map(|it| it.path()));
        libraries.sort();
        let key = files::digest(&(SOURCES, FLAGS, crate::llvm::FLAGS, libraries));
        let builds = self.krate.directory.parent();
        builds.unwrap_or(Path::new("")).join("models").join(key)
    }

    fn compile(&self) -> Result<String, Error> {
        let directory = self.directory();
        files::cached(&directory.join("layouts"), &(), || {
            for (name, text) in SOURCES {
                files::write(&directory.join(name), text)?;
            }
            let graph = self.krate.graph()?;
            let invocation = &graph.root().invocation;
            let mut rustc = invocation.command();
            rustc
                .args(invocation.toolchain_arguments())
                .args(crate::llvm::FLAGS)
                .args(FLAGS)
                .arg(format!(
                    "--remap-path-prefix={}={FOLDER}",
                    directory.display()
                ))
                .arg("--out-dir")
                .args([directory.clone(), directory.join("lib.rs")]);
            let output = compile::run(&mut rustc, graph.root(), "compile the models for")?;
            Ok(String::from_utf8_lossy(&output.stdout).into_owned())
        })
    }
}

/// Whether `-Zprint-type-sizes` gives the type in `module` and its mirror the same fields.
fn is_mirrored(layouts: &str, module: &str, name: &str) -> bool {
    let layout = |module: &str| {
        let start = format!("`{module}::{name}`");
        let mut types = layouts.split("print-type-size type: ");
        types.find_map(|it| it.strip_prefix(&start))
    };
    layout(module).is_some_and(|real| layout("strings") == Some(real))
}

#[test]
fn a_mirror_must_have_the_same_fields_in_the_same_order() {
    let printed = |path: &str, [first, second]: [&str; 2]| {
        format!(
            "print-type-size type: `{path}`: 16 bytes, alignment: 8 bytes\n\
             print-type-size     field `.{first}`: 8 bytes\n\
             print-type-size     field `.{second}`: 8 bytes\n"
        )
    };
    for (real, expected) in [(["a", "b"], true), (["b", "a"], false), (["a", "c"], false)] {
        let layouts = printed("std::S", real) + &printed("strings::S", ["a", "b"]);
        assert_eq!(is_mirrored(&layouts, "std", "S"), expected);
    }
    assert!(!is_mirrored("", "std", "S"));
}

#[test]
fn only_a_primitive_type_fills_a_pattern() {
    assert_eq!(fit("<[#]>::sort", "<[u8]>::sort"), Some("u8"));
    for path in ["<[mine::u8]>::sort", "<[u8]>::sort_by", "<[[u8; 2]]>::sort"] {
        assert_eq!(fit("<[#]>::sort", path), None);
    }
}
