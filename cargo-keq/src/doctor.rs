//! `cargo keq doctor`: what is installed, what is missing, and how to get it.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use keq_front_c::{Clang, Compiler};
use keq_front_rust::toolchain_library;

use crate::console::{BAD, Console, GOOD, UNSURE, printable};
use crate::error::Error;
use crate::status::Status;

/// The releases that the tests pass with. `scripts/test-toolchains` runs them with each.
const TESTED_RUST: &[&str] = &["1.95", "1.96"];
const TESTED_CLANG: &[&str] = &["14", "19", "22"];

/// What was found, or else what is wrong and what to do.
type Found = Result<String, String>;

/// Fails if something is missing without which no pair with C can be proven.
pub fn examine(console: Console) -> Result<Status, Error> {
    let mut status = Status::Success;
    let mut show = |name: &str, essential: bool, found: Found| {
        let (style, word, text) = match found {
            Ok(text) => (GOOD, "ok", text),
            Err(text) if essential => {
                status = Status::Error;
                (BAD, "missing", text)
            }
            Err(text) => (UNSURE, "missing", text),
        };
        let text = printable(&text).replace('\n', &format!("\n{:20}", ""));
        console.result(format_args!("{style}{word:>7}{style:#} {name:<11} {text}"))
    };

    let tool = |variable, name: &str| env::var_os(variable).unwrap_or(OsString::from(name));
    let (cargo, rustc) = (tool("CARGO", "cargo"), tool("RUSTC", "rustc"));
    let from_rustup = |problem| format!("{problem}\ninstall Rust with rustup");
    show("cargo", true, ask(&cargo, "-V").map_err(from_rustup))?;
    let compiler = ask(&rustc, "-V").map(|found| {
        let version = found.split(' ').nth(1).unwrap_or_default();
        format!("{found}\n{}", testing(version, TESTED_RUST))
    });
    show("rustc", true, compiler.map_err(from_rustup))?;
    let sysroot = ask(&rustc, "--print=sysroot").ok().map(PathBuf::from);
    if let Some(Err(error)) = sysroot.as_deref().map(toolchain_library) {
        let problem = format!("{error}\nRust cannot be read where its MIR cannot be followed");
        show("libLLVM", false, Err(problem))?;
    }
    show("Z3", true, Ok(keq_solver::solver_version()))?;

    match Clang::find() {
        Err(error) => show("clang", true, Err(with_help(&error)))?,
        Ok(clang) => {
            let testing = testing(&clang.version, TESTED_CLANG);
            let found = format!("{} ({})\n{testing}", clang.version, clang.path.display());
            show("clang", true, Ok(found))?;
            show("sanitizers", false, sanitizers(&clang))?;
            show("libLLVM", true, library(clang, sysroot.as_deref()))?;
        }
    }
    Ok(status)
}

/// Whether `version` is of one of the `tested` releases. A nightly or a beta is of none.
fn testing(version: &str, tested: &[&str]) -> String {
    let is_of = |release: &&str| version.starts_with(&format!("{release}."));
    let is_preview = ["nightly", "beta", "dev", "git", "rc"]
        .iter()
        .any(|it| version.contains(it));
    let list = tested.join(", ");
    if tested.iter().any(is_of) && !is_preview {
        format!("a tested release (tested: {list})")
    } else {
        format!("not a tested release (tested: {list}), so more pairs may be inconclusive")
    }
}

/// What `program` prints when given `argument`.
fn ask(program: &OsStr, argument: &str) -> Found {
    let name = program.display();
    match Command::new(program).arg(argument).output() {
        Ok(output) if output.status.success() => {
            Ok(String::from_utf8_lossy(&output.stdout).trim().to_owned())
        }
        Ok(output) => Err(format!("`{name} {argument}` failed ({})", output.status)),
        Err(error) => Err(format!("cannot run `{name}`: {error}")),
    }
}

fn sanitizers(clang: &Clang) -> Found {
    // The runtimes lie in a folder named after the system or the target.
    let resources = ask(clang.path.as_os_str(), "-print-resource-dir")?;
    let entries = |folder: &Path| fs::read_dir(folder).into_iter().flatten().flatten();
    let folder = entries(&Path::new(&resources).join("lib")).find(|folder| {
        let mut names = entries(&folder.path()).map(|file| file.file_name());
        names.any(|name| name.as_encoded_bytes().starts_with(b"libclang_rt.asan"))
    });
    folder
        .map(|it| it.path().display().to_string())
        .ok_or(format!(
            "undefined behaviour in C cannot be confirmed by running it\n\
         on Debian or Ubuntu: sudo apt-get install libclang-rt-{}-dev",
            clang.major
        ))
}

fn library(clang: Clang, sysroot: Option<&Path>) -> Found {
    let compiler = Compiler::new(clang, sysroot, Path::new("/"));
    match compiler {
        Ok(compiler) => Ok(compiler.library().display().to_string()),
        Err(error) => Err(with_help(&error)),
    }
}

fn with_help(error: &keq_front_c::Error) -> String {
    let lines = [error.to_string()]
        .into_iter()
        .chain(error.help(keq_ir::Spelling::Attribute));
    lines.collect::<Vec<_>>().join("\n")
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;
    use std::path::Path;

    use super::{TESTED_CLANG, TESTED_RUST, testing};

    #[test]
    fn only_a_listed_release_is_tested() {
        for (version, is_tested) in [
            ("1.95.1", true),
            ("1.95.0-nightly", false),
            ("1.950.0", false),
            ("1.97.0", false),
        ] {
            let said = testing(version, &["1.95", "1.96"]);
            assert_eq!(said.starts_with("a tested"), is_tested, "{version}");
            assert!(said.contains("(tested: 1.95, 1.96)"));
        }
    }

    #[test]
    fn the_script_runs_the_releases_that_are_called_tested() {
        let script = Path::new(env!("CARGO_MANIFEST_DIR")).join("../scripts/test-toolchains");
        let script = std::fs::read_to_string(script).unwrap();
        let list = script
            .lines()
            .find_map(|it| it.strip_prefix("tested=(")?.strip_suffix(')'));
        let pairs = list
            .unwrap()
            .split(' ')
            .map(|it| it.split_once(':').unwrap());
        let (rust, clang): (BTreeSet<_>, BTreeSet<_>) = pairs.unzip();
        assert_eq!(Vec::from_iter(rust), TESTED_RUST);
        assert_eq!(Vec::from_iter(clang), TESTED_CLANG);
    }
}
