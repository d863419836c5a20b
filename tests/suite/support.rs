//! Packages to run the tool on, and what a run printed.

use std::path::{Path, PathBuf};
use std::process::{Command, Output};
use std::{env, fs};

use serde_json::Value;

pub const SIGN_C: &str = "\
int sign(int x) {
    if (x > 0) return 1;
    if (x < 0) return -1;
    return 0;
}
";

/// `sign` is equivalent to [`SIGN_C`] in `legacy.c`.
pub const SIGN_RS: &str = r#"
#[keq::equivalent_to("legacy.c")]
pub fn sign(x: i32) -> i32 { x.signum() }
"#;

/// `wrong` differs from [`SIGN_C`] at 0.
pub const WRONG_RS: &str = r#"
#[keq::equivalent_to("legacy.c", "sign")]
pub fn wrong(x: i32) -> i32 { if x >= 0 { 1 } else { -1 } }
"#;

/// The root of this repository.
pub fn repository() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap()
}

/// The target directory that the packages share, so that the macro is compiled once.
pub fn shared_target() -> PathBuf {
    Path::new(env!("CARGO_TARGET_TMPDIR")).join("target")
}

/// A package's manifest that depends on this repository's `keq`. `more` follows its dependencies.
pub fn manifest(name: &str, more: &str) -> String {
    let keq = Value::from(repository().join("keq-runtime").to_str());
    format!(
        "[package]\nname = \"{name}\"\nedition = \"2024\"\n\n\
         [dependencies]\nkeq = {{ path = {keq} }}\n{more}\n"
    )
}

/// A folder in which to run the tool.
pub struct Package {
    pub root: PathBuf,
    offline: bool,
}

impl Package {
    /// One that is checked in.
    pub fn at(path: &str) -> Self {
        Self {
            root: repository().join(path),
            offline: false,
        }
    }

    /// A new, empty folder.
    pub fn empty(folder: &str) -> Self {
        let root = Path::new(env!("CARGO_TARGET_TMPDIR"))
            .join("scratch")
            .join(folder);
        if root.exists() {
            fs::remove_dir_all(&root).unwrap();
        }
        fs::create_dir_all(&root).unwrap();
        Self {
            root,
            offline: true,
        }
    }

    /// A new package with this library, and [`SIGN_C`] in `legacy.c`. No two tests share a name.
    pub fn new(name: &str, library: &str) -> Self {
        Self::with_manifest(name, "", library)
    }

    /// The same, with `more` after the manifest's dependencies.
    pub fn with_manifest(name: &str, more: &str, library: &str) -> Self {
        let package = Self::empty(name);
        package.write("Cargo.toml", manifest(name, more) + "[workspace]\n");
        package.write("src/lib.rs", library);
        package.write("legacy.c", SIGN_C);
        package
    }

    pub fn write(&self, path: &str, contents: impl AsRef<[u8]>) {
        let path = self.root.join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, contents).unwrap();
    }

    pub fn read(&self, path: &str) -> String {
        fs::read_to_string(self.root.join(path)).unwrap()
    }

    /// `cargo keq` with these arguments, not yet started. The tests share a target directory, so
    /// it has a proof cache only if they name one.
    pub fn command(&self, arguments: &[&str]) -> Command {
        self.command_of(env!("CARGO_BIN_EXE_cargo-keq").as_ref(), arguments)
    }

    /// The same for another build of the tool.
    pub fn command_of(&self, tool: &Path, arguments: &[&str]) -> Command {
        let mut command = Command::new(tool);
        command.arg("keq");
        if !(arguments.iter()).any(|it| it.starts_with("--cache-dir") || *it == "--no-cache") {
            command.arg("--no-cache");
        }
        // `scripts/second-solver` sets this.
        if let Some(solver) = env::var_os("KEQ_TEST_SOLVER")
            && !arguments.contains(&"--solver")
        {
            command.arg("--solver").arg(solver);
        }
        command.args(arguments).current_dir(&self.root);
        command.env("CARGO_TARGET_DIR", shared_target());
        for variable in ["CARGO_TERM_COLOR", "CLICOLOR_FORCE", "NO_COLOR"] {
            command.env_remove(variable);
        }
        // The tests may be run by GitHub Actions, or in a copy without `.git`.
        command.env_remove("GITHUB_STEP_SUMMARY");
        command.env("GITHUB_WORKSPACE", repository());
        if self.offline {
            command.env("CARGO_NET_OFFLINE", "true");
        }
        command
    }

    pub fn keq(&self, arguments: &[&str]) -> Run {
        Run::of(&mut self.command(arguments))
    }

    /// Runs with `--format json`.
    pub fn json(&self, arguments: &[&str]) -> Run {
        self.keq(&[arguments, &["--format", "json"]].concat())
    }
}

/// A finished run.
pub struct Run {
    pub status: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl From<Output> for Run {
    fn from(output: Output) -> Self {
        Self {
            status: output.status.code(),
            stdout: String::from_utf8(output.stdout).unwrap(),
            stderr: String::from_utf8(output.stderr).unwrap(),
        }
    }
}

impl Run {
    pub fn of(command: &mut Command) -> Self {
        command.output().unwrap().into()
    }

    #[track_caller]
    fn require(&self, holds: bool, wanted: &str) -> &Self {
        let Self {
            status,
            stdout,
            stderr,
        } = self;
        assert!(
            holds,
            "wanted {wanted}\n--- status {status:?}\n--- stdout\n{stdout}\n--- stderr\n{stderr}"
        );
        self
    }

    #[track_caller]
    pub fn exits(&self, status: i32) -> &Self {
        self.require(self.status == Some(status), &format!("status {status}"))
    }

    #[track_caller]
    pub fn prints(&self, text: &str) -> &Self {
        self.require(self.stdout.contains(text), &format!("{text:?} on stdout"))
    }

    #[track_caller]
    pub fn complains(&self, text: &str) -> &Self {
        self.require(self.stderr.contains(text), &format!("{text:?} on stderr"))
    }

    /// The entries of its JSON report.
    #[track_caller]
    pub fn pairs(&self) -> Vec<Value> {
        let document: Value = serde_json::from_str(&self.stdout).unwrap_or_default();
        self.require(document["schema"] == 1, "a JSON report");
        document["pairs"].as_array().unwrap().clone()
    }

    /// Its JSON report has just these entries, each as `name: verdict reason`.
    #[track_caller]
    pub fn finds(&self, wanted: &[&str]) -> &Self {
        let line = |pair: &Value| format!("{}: {}", text(&pair["name"]), verdict(pair));
        let found: Vec<_> = self.pairs().iter().map(line).collect();
        self.require(found == wanted, &format!("{wanted:?}, not {found:?}"))
    }

    /// Its stdout, with each time in a pair's line as `0.00s`.
    pub fn timeless(&self) -> String {
        timeless(&self.stdout)
    }
}

/// `output` with each time in a pair's line as `0.00s`.
pub fn timeless(output: &str) -> String {
    let lines = output.lines().map(|line| {
        let timed = line.strip_suffix("s)").and_then(|it| it.rsplit_once(", "));
        match timed {
            Some((start, seconds)) if seconds.parse::<f64>().is_ok() => {
                format!("{start}, 0.00s)\n")
            }
            _ => format!("{line}\n"),
        }
    });
    lines.collect()
}

/// The string, or nothing.
pub fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

/// `equivalent`, `not-equivalent result`.
pub fn verdict(pair: &Value) -> String {
    let both = format!("{} {}", text(&pair["verdict"]), text(&pair["reason"]));
    both.trim_end().to_owned()
}
