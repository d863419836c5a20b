//! `cargo keq doctor`: what is installed, what is missing, and how to get it.

use std::ffi::{OsStr, OsString};
use std::path::Path;
use std::process::Command;
use std::{env, fs};

use keq_front_c::{Clang, Compiler};

use crate::console::{BAD, Console, GOOD, UNSURE, printable};
use crate::error::Error;
use crate::status::Status;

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
    show("rustc", true, ask(&rustc, "-V").map_err(from_rustup))?;
    show("Z3", true, Ok(keq_terms::solver_version()))?;

    match Clang::find() {
        Err(error) => show("clang", true, Err(with_help(&error)))?,
        Ok(clang) => {
            let found = format!("{} ({})", clang.version, clang.path.display());
            show("clang", true, Ok(found))?;
            show("sanitizers", false, sanitizers(&clang))?;
            let sysroot = ask(&rustc, "--print=sysroot").ok();
            show("libLLVM", true, library(clang, sysroot))?;
        }
    }
    Ok(status)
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

fn library(clang: Clang, sysroot: Option<String>) -> Found {
    let compiler = Compiler::new(clang, sysroot.as_deref().map(Path::new), Path::new("/"));
    match compiler {
        Ok(compiler) => Ok(compiler.library().display().to_string()),
        Err(error) => Err(with_help(&error)),
    }
}

fn with_help(error: &keq_front_c::Error) -> String {
    let lines = [error.to_string()].into_iter().chain(error.help());
    lines.collect::<Vec<_>>().join("\n")
}
