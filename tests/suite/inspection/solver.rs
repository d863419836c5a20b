//! `--solver`, with Debian's `z3` and with scripts that misbehave.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use crate::support::{Package, Run};

const C: &str = "
unsigned mean(unsigned a, unsigned b) { return (a & b) + ((a ^ b) >> 1); }
int halve(unsigned a) { return a < 100 ? (int)a * 1000 / (a % 2 + 1) : 0; }
";

const RUST: &str = r#"
#[keq::equivalent_to("legacy.c")]
pub fn mean(a: u32, b: u32) -> u32 { ((u64::from(a) + u64::from(b)) / 2) as u32 }
#[keq::equivalent_to("legacy.c", "mean")]
pub fn near_miss(a: u32, b: u32) -> u32 { mean(a, b) ^ u32::from(a ^ b == 0x6b8f21d4) }
"#;

fn package(name: &str) -> Package {
    let package = Package::new(name, RUST);
    package.write("legacy.c", C);
    package
}

/// A solver that passes the tool's first test of it, and then runs `otherwise` for every query.
fn write_solver(package: &Package, otherwise: &str) -> &'static str {
    let script = format!(
        "#!/bin/sh\ncase $(cat) in\n*get-info*) echo unknown ;;\n*) {otherwise} ;;\nesac\n"
    );
    package.write("my solver", script);
    let executable = fs::Permissions::from_mode(0o755);
    fs::set_permissions(package.root.join("my solver"), executable).unwrap();
    "./my solver"
}

#[test]
fn a_real_solver_confirms_a_proof() {
    let run = package("solver-real").keq(&["--solver", "z3", "-v", "--no-remedies"]);
    run.exits(1)
        .prints("    equivalent mean")
        .prints("not equivalent near_miss")
        .prints("the second solver confirmed every query");
}

#[test]
fn a_solver_can_take_a_proof_away_and_no_counterexample() {
    let package = package("solver-mock");
    let run = |otherwise: &str| -> Run {
        let solver = write_solver(&package, otherwise);
        package.json(&["--solver", solver, "--no-remedies", "--timeout", "10"])
    };
    let refuted = "near_miss: not-equivalent result";
    (run("echo sat").finds(&["mean: inconclusive unsupported", refuted]))
        .prints("the second solver contradicts");
    run("echo unsat").finds(&["mean: equivalent", refuted]);
    for mute in ["echo '(error)'; echo unsat", "exec sleep 60", "kill -9 $$"] {
        (run(mute).finds(&["mean: equivalent", refuted]))
            .prints("the second solver gave no answer to");
    }

    let verify = |solver| package.keq(&["verify", "legacy.c:halve", "--solver", solver]);
    verify("z3").exits(0);
    (verify(write_solver(&package, "echo sat")).exits(3)).prints("the second solver contradicts");
}

#[test]
fn a_program_that_is_no_solver_is_refused() {
    let package = package("solver-none");
    for (program, cause) in [
        ("./missing", "cannot be run: No such file"),
        ("echo", "whose answer is `unsat`, it printed \"/dev/stdin\""),
    ] {
        let run = package.keq(&["--solver", program]);
        run.exits(2).complains(program).complains(cause);
    }
}
