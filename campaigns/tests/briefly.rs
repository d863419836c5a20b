//! A short run of each campaign.

use std::path::Path;
use std::process::ExitCode;

use keq_campaigns::{Outcome, Plan, Result, Tally, csmith, operators, rust};
use libtest_mimic::{Arguments, Failed, Trial};

fn main() -> ExitCode {
    if let Some(status) = keq_front_rust::serve_as_rustc_wrapper() {
        return status;
    }
    let trials = vec![
        Trial::test("a_disagreement_is_kept", a_disagreement_is_kept),
        Trial::test(
            "the_share_refuted_is_of_those_that_differ",
            the_share_refuted_is_of_those_that_differ,
        ),
        briefly("csmith", 8, |plan| csmith(plan, false)),
        briefly("csmith_without_safe_math", 8, |plan| csmith(plan, true)),
        briefly("rust", 12, rust::run),
        briefly("operators", 60, operators::run),
    ];
    libtest_mimic::run(&Arguments::from_args(), trials).exit_code()
}

fn plan(name: &str, count: u64) -> Plan {
    let directory = Path::new(env!("CARGO_TARGET_TMPDIR")).join("campaigns");
    Plan {
        seed: 1,
        count,
        directory: directory.join(name),
    }
}

/// Passes if the campaign finds no disagreement, and at least nine cases in ten agree.
fn briefly(name: &'static str, count: u64, campaign: fn(&Plan) -> Result<Tally>) -> Trial {
    Trial::test(name, move || {
        let tally = campaign(&plan(name, count))?;
        if tally.is_clean() && tally.agreed() * 10 >= count * 9 {
            Ok(())
        } else {
            Err(tally.into())
        }
    })
}

fn csmith(plan: &Plan, no_safe_math: bool) -> Result<Tally> {
    let plan = plan.clone();
    csmith::run(&csmith::Options { plan, no_safe_math })
}

fn a_disagreement_is_kept() -> std::result::Result<(), Failed> {
    let plan = plan("kept", 1);
    let mut tally = Tally::new("some --flag", &plan);
    tally.record(6, Outcome::Skipped("too long".into()), &[])?;
    tally.record(7, Outcome::Disagrees("1, not 2".into()), &[("a.c", "int")])?;
    assert!(!tally.is_clean() && tally.judged() == 1);
    let kept = |name| std::fs::read_to_string(plan.directory.join("failures/some-7-1").join(name));
    assert_eq!(kept("a.c")?, "int");
    assert!(kept("README.txt")?.ends_with("-- some --flag --seed 7 --count 1\n"));
    Ok(())
}

fn the_share_refuted_is_of_those_that_differ() -> std::result::Result<(), Failed> {
    let mut tally = Tally::new("some", &plan("share", 1));
    for outcome in [
        Outcome::Agrees,
        Outcome::Refuted,
        Outcome::Refuted,
        Outcome::Missed,
    ] {
        tally.record(1, outcome("a mutant".into()), &[])?;
    }
    let wanted = "2 of the 3 that differ were refuted (66%)\n\
        some: 4 cases, 3 agreed, 1 unsupported, 0 disagreed; 0 more were skipped";
    assert!(tally.to_string().ends_with(wanted), "{tally}");
    Ok(())
}
