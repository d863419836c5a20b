//! A crate as machine code, on which counterexamples are run.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::compile::{self, Compilation, Flavour};
use crate::{Crate, Error, files};

/// What a native build watches for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Checks {
    /// What the cargo profile asks for.
    Profile,
    /// The same, in a build that is optimised.
    Optimised,
    /// Also the preconditions of the standard library's `unsafe` functions, and AddressSanitizer,
    /// whose runtime the process that loads the library must bring.
    Undefined,
}

/// Links the crate, and lets the caller see a panic before it unwinds.
const WITH_PANIC_HOOK: &str = include_str!("native/with_panic_hook.rs");
/// Links a crate that has its own panic handler, and so cannot have `std` beside it.
const WITHOUT_STD: &str = "#![no_std]\nextern crate subject;\n";

/// The recorded flags that decide how a crate is linked.
const LINK_FLAGS: [&str; 6] = [
    "-L",
    "--target",
    "--sysroot",
    "-Cpanic",
    "-Clink",
    "-Ctarget-",
];

impl Checks {
    fn flavour(self) -> Flavour {
        let (name, flags): (_, &[&str]) = match self {
            Self::Profile => ("native", &[]),
            Self::Optimised => ("optimised", &["-Copt-level=3"]),
            Self::Undefined => (
                "sanitized",
                &[
                    "-Zub-checks=yes",
                    "-Zsanitizer=address",
                    "-Zexternal-clangrt",
                ],
            ),
        };
        Flavour {
            name,
            // The last level counts.
            flags: [&["-Copt-level=0", "-Cdebuginfo=1"], flags].concat(),
            links: true,
            dependency_flags: &["-Cembed-bitcode=no"],
            root_flags: vec!["--emit=link", "-Cembed-bitcode=no"],
            ..Flavour::default()
        }
    }
}

impl Crate {
    /// The path of a shared library that exports the entries, and `keq_on_panic` unless the crate
    /// has its own panic handler. It is built when first asked for, by any process.
    pub fn native(&self, checks: Checks) -> Result<PathBuf, Error> {
        let compilation = Compilation::new(self, checks.flavour())?;
        compilation.run()?;
        let library = compilation.root_file("so");
        let key = (compilation.key(), WITH_PANIC_HOOK);
        files::cached(&files::with_suffix(&library, ".stamp"), &key, || {
            link(&compilation, checks, WITH_PANIC_HOOK)
                .or_else(|error| link(&compilation, checks, WITHOUT_STD).or(Err(error)))
        })?;
        Ok(library)
    }
}

fn link(compilation: &Compilation, checks: Checks, text: &str) -> Result<(), Error> {
    let source = compilation.root_directory().join("keq_native.rs");
    files::write(&source, text)?;
    let root = compilation.graph.root();
    let recorded = (root.invocation.arguments.iter())
        .filter(|argument| LINK_FLAGS.iter().any(|flag| argument.starts_with(flag)))
        .filter(|argument| !argument.starts_with("-Clinker-plugin-lto"));
    let mut rustc = root.invocation.command();
    rustc
        .arg(format!(
            "-Ldependency={}",
            compilation.directory().display()
        ))
        .args(recorded)
        .args(checks.flavour().flags)
        .args(["--crate-type=cdylib", "--edition=2024", "--cap-lints=allow"])
        // A function exported under a name that libc has too must still be the one that is called.
        .arg("-Clink-arg=-Wl,-Bsymbolic")
        .arg(format!(
            "--extern=subject={}",
            compilation.root_file("rlib").display()
        ))
        .arg(source)
        .arg("-o")
        .arg(compilation.root_file("so"));
    compile::run(&mut rustc, root, "link").map(drop)
}
