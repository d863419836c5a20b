//! One command by which cargo ran rustc.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::SystemTime;

use serde::{Deserialize, Serialize};

use crate::port::Annotated;
use crate::{Error, files};

/// The variable through which the attribute learns what to expand to.
pub const EXPANSION_VARIABLE: &str = "KEQ_EXPANSION";

/// The variable that allows unstable flags.
pub const UNSTABLE_VARIABLE: &str = "RUSTC_BOOTSTRAP";

/// The flags that may have their value in the next argument, and how each is joined to it.
const JOINED: [(&str, &str); 23] = [
    ("-C", "-C"),
    ("--codegen", "-C"),
    ("-Z", "-Z"),
    ("-L", "-L"),
    ("-l", "-l"),
    ("-A", "-A"),
    ("-W", "-W"),
    ("-D", "-D"),
    ("-F", "-F"),
    ("--cap-lints", "--cap-lints="),
    ("--cfg", "--cfg="),
    ("--check-cfg", "--check-cfg="),
    ("--color", "--color="),
    ("--crate-name", "--crate-name="),
    ("--crate-type", "--crate-type="),
    ("--emit", "--emit="),
    ("--error-format", "--error-format="),
    ("--extern", "--extern="),
    ("--json", "--json="),
    ("--out-dir", "--out-dir="),
    ("--remap-path-prefix", "--remap-path-prefix="),
    ("--sysroot", "--sysroot="),
    ("--target", "--target="),
];

/// The flags that choose what rustc writes and how hard it works, but not what the code means.
const OUTPUT_FLAGS: [&str; 24] = [
    "--cap-lints",
    "--color",
    "--crate-type",
    "--emit",
    "--error-format",
    "--json",
    "--out-dir",
    "--remap-path-prefix",
    "--remap-path-scope",
    "-g",
    "-O",
    "-Ccodegen-units",
    "-Cdebuginfo",
    "-Cembed-bitcode",
    "-Cextra-filename",
    "-Cincremental",
    "-Cinstrument-coverage",
    "-Clinker-plugin-lto",
    "-Clto",
    "-Copt-level",
    "-Cprefer-dynamic",
    "-Cprofile-generate",
    "-Csplit-debuginfo",
    "-Cstrip",
];

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Invocation {
    /// The user's wrappers, then rustc.
    pub program: Vec<String>,
    /// Each flag is joined to its value.
    pub arguments: Vec<String>,
    pub environment: BTreeMap<String, String>,
    pub directory: PathBuf,
    /// Makes the record change whenever cargo finds the crate out of date.
    pub time: SystemTime,
    /// Set if it is not cargo's command, but one for the copy that a port is read from.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub annotated: Option<Annotated>,
}

/// Where the command that wrote a crate's metadata is recorded.
pub fn record_beside(metadata: &Path) -> PathBuf {
    metadata.with_extension("keq-1.json")
}

/// Splits a command line into [`Invocation::program`] and [`Invocation::arguments`].
pub fn split(line: impl Iterator<Item = String>) -> Result<(Vec<String>, Vec<String>), Error> {
    let mut words = Vec::new();
    for word in line {
        match word.strip_prefix('@') {
            Some(file) => {
                let text = files::read(Path::new(file))?;
                words.extend(String::from_utf8_lossy(&text).lines().map(str::to_owned));
            }
            None => words.push(word),
        }
    }
    let mut words = words.into_iter().peekable();
    let program = Vec::from_iter(std::iter::from_fn(|| {
        words.next_if(|word| !word.starts_with('-'))
    }));
    let mut arguments = Vec::new();
    while let Some(word) = words.next() {
        let word = match JOINED.iter().find(|(flag, _)| *flag == word) {
            Some((_, joined)) => format!("{joined}{}", words.next().unwrap_or_default()),
            None => word,
        };
        let setting = word.strip_prefix("-C").or(word.strip_prefix("--codegen="));
        arguments.push(match setting {
            // rustc reads `opt_level` as `opt-level`.
            Some(setting) => {
                let (name, value) = setting.split_at(setting.find('=').unwrap_or(setting.len()));
                format!("-C{}{value}", name.replace('_', "-"))
            }
            None => word,
        });
    }
    Ok((program, arguments))
}

impl Invocation {
    /// The value that `flag` is last given; empty if it stands alone.
    pub fn value(&self, flag: &str) -> Option<&str> {
        self.arguments.iter().rev().find_map(|a| value_of(a, flag))
    }

    pub fn crate_name(&self) -> &str {
        self.value("--crate-name").unwrap_or_default()
    }

    /// The folder of its package's manifest.
    pub fn package_root(&self) -> Option<&Path> {
        self.environment.get("CARGO_MANIFEST_DIR").map(Path::new)
    }

    /// The crate's name and cargo's hash of how it is built.
    pub fn file_stem(&self) -> String {
        let hash = self.value("-Cextra-filename").unwrap_or_default();
        format!("{}{hash}", self.crate_name())
    }

    /// The file that the command writes, if it checks a crate for cargo. Build scripts run rustc
    /// too, and the crates that they and macros use are linked, not checked.
    pub fn metadata_file(&self) -> Option<PathBuf> {
        self.value("-Cextra-filename")?;
        self.value("--emit").filter(|emit| !emit.contains("link"))?;
        let directory = self.directory.join(self.value("--out-dir")?);
        Some(directory.join(format!("lib{}.rmeta", self.file_stem())))
    }

    /// The metadata files of the crates that this one links directly.
    pub fn linked_crates(&self) -> impl Iterator<Item = &Path> {
        (self.arguments.iter()).filter_map(|argument| Some(linked_crate(argument)?.1))
    }

    /// The library with the attributes, if the crate depends on that, by whatever name.
    pub fn macros(&self) -> Option<&str> {
        let crates = (self.arguments.iter()).filter_map(|it| value_of(it, "--extern"));
        let mut files = crates.filter_map(|it| Some(it.split_once('=')?.1));
        files.find(|it| it.contains("/libkeq_macros-"))
    }

    /// The features that cargo has turned on, in alphabetical order.
    pub fn features(&self) -> impl Iterator<Item = &str> {
        let arguments = self.arguments.iter();
        arguments.filter_map(|it| it.strip_prefix("--cfg=feature=\"")?.strip_suffix('"'))
    }

    /// The crate's name, if it is a binary.
    pub fn binary(&self) -> Option<&str> {
        (self.value("--crate-type") == Some("bin")).then(|| self.crate_name())
    }

    pub fn is_macro(&self) -> bool {
        self.value("--crate-type") == Some("proc-macro")
    }

    /// The arguments that give the code its meaning. `replace` gives the file that stands in for
    /// each of [`Invocation::linked_crates`].
    pub fn semantic_arguments(&self, replace: impl Fn(&Path) -> PathBuf) -> Vec<String> {
        // The default follows the optimisation level, which is among the flags that go.
        let assertions = if self.debug_assertions() { "on" } else { "off" };
        let mut arguments = vec![format!("-Cdebug-assertions={assertions}")];
        for argument in &self.arguments {
            if let Some((flag, file)) = linked_crate(argument) {
                arguments.push(format!("{flag}={}", replace(file).display()));
            } else if (OUTPUT_FLAGS.iter()).all(|flag| value_of(argument, flag).is_none()) {
                arguments.push(argument.clone());
            }
        }
        arguments
    }

    /// The flag for the kind of crate to compile: an rlib wherever that will do.
    pub fn crate_type(&self, keeps_binary: bool) -> &'static str {
        match self.value("--crate-type") {
            Some("proc-macro") => "--crate-type=proc-macro",
            Some("bin") if keeps_binary => "--crate-type=bin",
            _ => "--crate-type=rlib",
        }
    }

    pub fn overflow_checks(&self) -> bool {
        (self.switch("-Coverflow-checks")).unwrap_or_else(|| self.debug_assertions())
    }

    /// The settings of cargo's profile that change what code means.
    pub fn profile(&self) -> String {
        let (overflow, assertions) = (self.overflow_checks(), self.debug_assertions());
        format!("overflow-checks = {overflow}, debug-assertions = {assertions}")
    }

    pub fn is_optimised(&self) -> bool {
        let level = self.arguments.iter().rev().find_map(|argument| {
            value_of(argument, "-Copt-level").or((argument == "-O").then_some("3"))
        });
        level.is_some_and(|level| level != "0")
    }

    pub fn debug_assertions(&self) -> bool {
        (self.switch("-Cdebug-assertions")).unwrap_or(!self.is_optimised())
    }

    fn switch(&self, flag: &str) -> Option<bool> {
        Some(!["n", "no", "off", "false"].contains(&self.value(flag)?))
    }

    /// The same compiler in the same environment, with unstable flags allowed and no arguments.
    pub fn command(&self) -> Command {
        let mut command = Command::new(&self.program[0]);
        command
            .args(&self.program[1..])
            .current_dir(&self.directory)
            .envs(&self.environment)
            .env(UNSTABLE_VARIABLE, "1")
            .env_remove(EXPANSION_VARIABLE);
        command
    }

    /// The arguments with which another crate finds the same libraries.
    pub fn toolchain_arguments(&self) -> impl Iterator<Item = &String> {
        let flags = ["-L", "--target", "--sysroot"];
        (self.arguments.iter()).filter(move |it| flags.iter().any(|flag| it.starts_with(flag)))
    }
}

fn value_of<'a>(argument: &'a str, flag: &str) -> Option<&'a str> {
    match argument.strip_prefix(flag)? {
        "" => Some(""),
        rest => rest.strip_prefix('='),
    }
}

/// Splits `--extern=name=file.rmeta` before the file. A macro's file is a shared library.
fn linked_crate(argument: &str) -> Option<(&str, &Path)> {
    let (_, file) = value_of(argument, "--extern")?.split_once('=')?;
    let flag = &argument[..argument.len() - file.len() - 1];
    file.ends_with(".rmeta").then_some((flag, Path::new(file)))
}

#[cfg(test)]
mod tests {
    use std::path::{Path, PathBuf};
    use std::time::SystemTime;

    use super::{Invocation, split};

    fn invocation(line: &str) -> Invocation {
        let (program, arguments) = split(line.split(' ').map(str::to_owned)).unwrap();
        Invocation {
            program,
            arguments,
            environment: [].into(),
            directory: "/".into(),
            time: SystemTime::UNIX_EPOCH,
            annotated: None,
        }
    }

    #[test]
    fn overflow_checks_follow_the_flags_as_in_rustc() {
        for (flags, expected) in [
            ("--crate-name a", true),
            ("-C opt-level=3", false),
            ("-O", false),
            ("--codegen opt_level=1", false),
            ("-Copt-level=3 -Copt-level=0", true),
            ("-C opt-level=3 -C debug-assertions=on", true),
            ("-C opt-level=3 -C overflow-checks", true),
            ("-C overflow-checks=on --codegen=overflow_checks=no", false),
        ] {
            let invocation = invocation(&format!("rustc {flags}"));
            assert_eq!(invocation.overflow_checks(), expected, "{flags}");
        }
    }

    #[test]
    fn only_what_gives_meaning_is_kept() {
        let invocation = invocation(
            "cache rustc --crate-name a src/main.rs --crate-type bin --emit=dep-info,metadata \
             -C opt-level=3 --cfg x -C panic=abort -C extra-filename=-1 --out-dir out \
             --extern b=/o/libb.rmeta --extern m=/o/libm.so",
        );
        assert_eq!(invocation.program, ["cache", "rustc"]);
        assert_eq!(
            invocation.metadata_file().as_deref(),
            Some(Path::new("/out/liba-1.rmeta"))
        );
        assert_eq!(
            (invocation.semantic_arguments(|_| PathBuf::from("/new"))).join(" "),
            "-Cdebug-assertions=off --crate-name=a src/main.rs --cfg=x -Cpanic=abort \
             --extern=b=/new --extern=m=/o/libm.so"
        );
    }
}
