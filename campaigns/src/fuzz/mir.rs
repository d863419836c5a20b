//! MIR: what rustc writes for the front end's own fixtures, with half of the items damaged.
//!
//! Reading a crate's debug info takes as long as lowering many functions, which is why one case
//! damages so many.

use std::collections::hash_map::{Entry, HashMap};
use std::fs;
use std::path::Path;
use std::process::Command;
use std::sync::Arc;

use fastrand::Rng;
use keq_front_mir::{Build, Crate, FLAGS, MirProgram, ROOT_FLAGS};
use keq_ir::{Action, Definition, Operand, Program};

use super::damage::{damaged, pick};
use super::{Files, Maker};
use crate::{Outcome, Result};

const FIXTURES: &str = "../cargo-keq/crates/front-mir/tests/programs/fixtures";
const DEPENDENCY: &str = "dependency";
/// Each fixture, and whether it is built with overflow checks.
const SAMPLES: [(&str, bool); 4] = [
    ("stops", true),
    ("values", true),
    ("temporaries", true),
    ("values", false),
];
/// So many seeds in a row share a sample, so that a short run compiles only one.
const SEEDS_PER_SAMPLE: u64 = 10;
const MIR: &str = "case.mir";
const SIZES: &str = "case.sizes";

struct Sample {
    /// With the files of the current case for its MIR and its sizes.
    build: Build,
    mir: String,
    sizes: String,
    functions: Vec<String>,
}

pub fn maker(scratch: &Path) -> Maker {
    let (scratch, mut samples) = (scratch.to_owned(), HashMap::new());
    Box::new(move |seed, random| {
        let index = (seed / SEEDS_PER_SAMPLE) as usize % SAMPLES.len();
        let sample = Arc::clone(match samples.entry(index) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(new) => new.insert(Arc::new(Sample::compile(index, &scratch)?)),
        });
        let mut sizes = sample.sizes.clone();
        if random.u8(..4) == 0 {
            sizes = damaged(&sizes, &sample.sizes, random);
        }
        let files = vec![(MIR, damaged_items(&sample.mir, random)), (SIZES, sizes)];
        Ok((files, Box::new(move |_: &Files| sample.lower_all())))
    })
}

fn damaged_items(mir: &str, random: &mut Rng) -> String {
    let items = Vec::from_iter(mir.split_inclusive("\n}\n"));
    let damage = |&item: &&str| match random.bool() {
        true => damaged(item, pick(&items, random), random),
        false => item.to_owned(),
    };
    items.iter().map(damage).collect()
}

impl Sample {
    fn compile(index: usize, scratch: &Path) -> Result<Self> {
        let (name, overflow_checks) = SAMPLES[index];
        let sources = Path::new(env!("CARGO_MANIFEST_DIR")).join(FIXTURES);
        let output = scratch.join(index.to_string());
        let krate = |name: &str| Crate {
            name: name.to_owned(),
            mir: output.join(name).with_extension("mir"),
            directory: sources.clone(),
            overflow_checks,
            dependencies: Vec::new(),
        };
        let rustc = |krate: &Crate, flags: &[&str]| -> Result<String> {
            let mut rustc = Command::new(keq_front_rust::rustc());
            rustc.current_dir(&sources).env("RUSTC_BOOTSTRAP", "1");
            rustc.arg(format!("{}.rs", krate.name));
            rustc.args(["--edition=2021", "--crate-type=lib", "-Awarnings"]);
            rustc.arg(format!("-Coverflow-checks={overflow_checks}"));
            rustc.arg("--out-dir").arg(&output).arg("-L").arg(&output);
            let run = rustc.args(FLAGS).args(flags).output()?;
            match run.status.success() {
                true => Ok(String::from_utf8(run.stdout)?),
                false => Err(String::from_utf8_lossy(&run.stderr).into()),
            }
        };
        let (dependency, root) = (krate(DEPENDENCY), krate(name));
        // Metadata that is written together with MIR would promise code as well.
        rustc(&dependency, &["--emit=metadata"])?;
        rustc(&dependency, &["--emit=mir"])?;
        let own = ["--emit=mir,obj", "--extern", DEPENDENCY];
        let sizes = rustc(&root, &[ROOT_FLAGS, &own].concat())?;
        let mir = fs::read_to_string(&root.mir)?;
        let last_name = |line: &str| {
            let (path, _) = line.strip_prefix("fn ")?.split_once('(')?;
            Some(path.rsplit("::").next()?.to_owned())
        };
        Ok(Self {
            functions: mir.lines().filter_map(last_name).collect(),
            build: Build {
                object: root.mir.with_extension("o"),
                type_sizes: scratch.join(SIZES),
                root: Crate {
                    mir: scratch.join(MIR),
                    ..root
                },
                dependencies: vec![dependency],
            },
            mir,
            sizes,
        })
    }

    /// Lowers the functions, and all that they call or point to. The front end validates each.
    fn lower_all(&self) -> Outcome {
        let program = match MirProgram::open(self.build.clone(), Box::new(|_| Ok(String::new()))) {
            Ok(program) => program,
            Err(why) => return Outcome::Disagrees(format!("it cannot be opened: {why}")),
        };
        let found = self.functions.iter().map(|it| program.find_function(it));
        let mut met = Vec::from_iter(found.flatten());
        let (mut next, mut lowered) = (0, 0);
        while let Some(&id) = met.get(next) {
            next += 1;
            let Ok(Definition::Body(function)) = program.function(id) else {
                continue;
            };
            lowered += 1;
            for operand in function.actions().flat_map(Action::operands) {
                match operand {
                    Operand::Function(callee) if !met.contains(&callee) => met.push(callee),
                    Operand::Global(global, _) => drop(program.global(global)),
                    _ => {}
                }
            }
        }
        Outcome::Agrees(match lowered {
            0 => "no function is lowered".to_owned(),
            _ => "some functions are lowered".to_owned(),
        })
    }
}
