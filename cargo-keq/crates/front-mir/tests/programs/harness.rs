//! Runs rustc on a fixture, and the interpreter on its cases.

use std::path::{Path, PathBuf};
use std::process::Command;

use keq_front_mir::{Build, Crate, FLAGS, MirProgram, RESOLVE_FLAGS, ROOT_FLAGS, Requirement};
use keq_ir::{Bytes, Ending, Image, ImageObject, Step, interpret};
use tempfile::TempDir;

const DEPENDENCY: &str = "dependency";

#[derive(Clone, Copy, PartialEq)]
pub enum Profile {
    Dev,
    Release,
}

pub struct Compiled {
    name: &'static str,
    profile: Profile,
    directory: TempDir,
    build: Build,
    program: MirProgram,
}

fn fixtures() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/programs/fixtures")
}

fn rustc(name: &str, profile: Profile, directory: &Path) -> Command {
    let checks = if profile == Profile::Dev { "yes" } else { "no" };
    let mut command = Command::new("rustc");
    command.current_dir(fixtures()).env("RUSTC_BOOTSTRAP", "1");
    command.args([&format!("{name}.rs"), "--edition=2021", "-Awarnings"]);
    command.args(["debug-assertions", "overflow-checks"].map(|flag| format!("-C{flag}={checks}")));
    command
        .arg("--out-dir")
        .arg(directory)
        .arg("-L")
        .arg(directory);
    if name != DEPENDENCY {
        command.args(["--extern", DEPENDENCY]);
    }
    command
}

fn run(command: &mut Command) -> String {
    let output = command.output().unwrap();
    assert!(
        output.status.success(),
        "{}",
        String::from_utf8_lossy(&output.stderr)
    );
    String::from_utf8(output.stdout).unwrap()
}

fn open(build: &Build) -> MirProgram {
    let ensure = |requirement: Requirement| {
        let Requirement::Resolved { dependency, source } = requirement else {
            return Ok(String::new());
        };
        let library = dependency.mir.with_file_name("paths.rs");
        std::fs::write(&library, source).unwrap();
        let mut rustc = Command::new("rustc");
        rustc.env("RUSTC_BOOTSTRAP", "1").args(RESOLVE_FLAGS);
        rustc.args(["--extern", DEPENDENCY, "-L"]);
        let output = rustc.arg(library.parent().unwrap()).arg(library).output();
        Ok(String::from_utf8(output.unwrap().stdout).unwrap())
    };
    MirProgram::open(build.clone(), Box::new(ensure)).unwrap()
}

impl Compiled {
    pub fn new(name: &'static str, profile: Profile) -> Self {
        let directory = TempDir::with_prefix("with a space").unwrap();
        let file = |name: &str, extension| directory.path().join(name).with_extension(extension);
        let compile = |name: &str, flags: &[&str], emit| {
            let files = Crate {
                name: name.into(),
                mir: file(name, "mir"),
                directory: fixtures(),
                overflow_checks: profile == Profile::Dev,
                dependencies: Vec::new(),
            };
            let mut command = rustc(name, profile, directory.path());
            command
                .args(["--crate-type=lib", emit])
                .args(FLAGS)
                .args(flags);
            if emit.contains("mir") {
                command.args(files.dump_flags());
            }
            std::fs::write(file(name, "sizes"), run(&mut command)).unwrap();
            files
        };
        // Metadata that is written together with MIR would promise code as well.
        compile(DEPENDENCY, &[], "--emit=metadata");
        let build = Build {
            dependencies: vec![compile(DEPENDENCY, &[], "--emit=mir")],
            root: compile(name, ROOT_FLAGS, "--emit=mir,obj"),
            object: file(name, "o"),
            type_sizes: file(name, "sizes"),
        };
        Self {
            name,
            profile,
            program: open(&build),
            build,
            directory,
        }
    }

    /// Goes on with MIR in which `new` stands for each `old`, as another compiler might print it.
    pub fn doctor(&mut self, old: &str, new: &str) {
        let text = std::fs::read_to_string(&self.build.root.mir).unwrap();
        assert!(text.contains(old), "the MIR has no `{old}`");
        let mut build = self.build.clone();
        build.root.mir.set_extension("doctored");
        std::fs::write(&build.root.mir, text.replace(old, new)).unwrap();
        self.program = open(&build);
    }

    /// What the fixture prints as an ordinary program.
    pub fn run_natively(&self) -> String {
        let directory = self.directory.path().join("native");
        run(rustc(DEPENDENCY, self.profile, &directory).arg("--crate-type=lib"));
        run(rustc(self.name, self.profile, &directory).arg("--cfg=native"));
        run(&mut Command::new(directory.join(self.name)))
    }

    /// How the case ends, and its result if it returns.
    pub fn interpret(&self, case: &str, input: u128) -> (Ending, u128) {
        let object = |value: u128| ImageObject {
            bytes: Bytes::plain(value.to_le_bytes().into()),
            address_residue: 0,
            global: None,
        };
        let image = Image {
            objects: vec![object(input), object(0)],
            steps: vec![Step {
                entry: case.into(),
                arguments: vec![0],
                result: 1,
            }],
            ..Image::default()
        };
        let execution = interpret(&self.program, &image, 1_000_000);
        let result = execution
            .objects
            .get(1)
            .map(|bytes| bytes.values[..].try_into().unwrap());
        (execution.ending, result.map_or(0, u128::from_le_bytes))
    }
}
