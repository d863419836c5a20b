//! Our reading of C, against the natively compiled code and the real C library.
//!
//! Each `CASE(name)` in these files is a function of two 64-bit numbers that is defined on all.

use std::ffi::c_void;
use std::process::Command;

use crate::harness::{Project, run};

const RUNS: usize = 150;
const EDGES: [i64; 14] = [
    0,
    1,
    -1,
    2,
    127,
    -128,
    255,
    i32::MAX as i64,
    i32::MIN as i64,
    i64::MAX,
    i64::MIN,
    0x7ff0 << 48,
    0x3ff0 << 48,
    0x43e0 << 48,
];

fn agrees_with_native_run(source: &str, flags: &[&str]) {
    let project = Project::new(&[("case.c", source), ("case.h", include_str!("../c/case.h"))]);
    let requests: Vec<_> = (source.lines())
        .filter_map(|line| line.strip_prefix("CASE(")?.split_once(')'))
        .map(|(name, _)| project.request("case.c", name, flags))
        .collect();
    let cases: Vec<_> = (project.compile_all(&requests).into_iter())
        .map(|compiled| compiled.unwrap_or_else(|error| panic!("{error}")))
        .collect();
    let unit = &cases[0].unit;
    let (program, recipe) = (unit.open().unwrap(), &unit.native[0]);

    let path = project.directory.path().join("case.so");
    let mut clang = Command::new(&unit.clang);
    clang.current_dir(&recipe.directory).args(&recipe.flags);
    clang.args(["-shared", "-fPIC", "-o"]).arg(&path);
    assert!(
        clang
            .arg(&recipe.source)
            .arg("-lm")
            .status()
            .unwrap()
            .success()
    );
    // SAFETY: the library has no initialisers.
    let library = unsafe { libloading::Library::new(&path) }.unwrap();

    let mut failures = Vec::new();
    for case in &cases {
        type Entry = unsafe extern "C" fn(*const *const i64, *mut c_void);
        let mut random = fastrand::Rng::with_seed(1);
        let mut number = || match random.u8(..3) {
            0 => EDGES[random.usize(..EDGES.len())],
            1 => random.i64(-130..260),
            _ => random.i64(..),
        };
        failures.extend((0..RUNS).find_map(|_| {
            let (arguments, mut native) = ([number(), number()], 0_i64);
            // SAFETY: every entry has this type, and a case takes and gives 64-bit numbers.
            unsafe {
                let entry = library.get::<Entry>(&case.side.call.entry).unwrap();
                let pointers = arguments.each_ref().map(std::ptr::from_ref);
                entry(pointers.as_ptr(), (&raw mut native).cast());
            }
            let ours = run(&program, &case.side.call, &arguments);
            let name = &case.side.name;
            (ours != Ok(native)).then(|| format!("{name}{arguments:?}: {ours:?}, not {native}"))
        }));
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

#[test]
fn language() {
    agrees_with_native_run(include_str!("../c/language.c"), &[]);
}

#[test]
fn language_under_other_flags() {
    let flags = ["-O2", "-fwrapv", "-funsigned-char", "-fshort-enums"];
    agrees_with_native_run(include_str!("../c/language.c"), &flags);
}

#[test]
fn library() {
    agrees_with_native_run(include_str!("../c/library.c"), &["-fno-builtin"]);
}

#[test]
fn library_as_optimised_headers_have_it() {
    agrees_with_native_run(include_str!("../c/library.c"), &["-O2"]);
}

#[test]
fn libm() {
    agrees_with_native_run(include_str!("../c/libm.c"), &["-fno-builtin"]);
}
