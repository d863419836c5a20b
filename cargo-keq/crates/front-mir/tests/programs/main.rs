//! Compiles the fixtures as the command would, and interprets what the front end makes of them.

mod harness;

use harness::{Compiled, Profile};
use keq_ir::{Ending, Fault, Stop};

/// Each line of the native run is a case, its input, and its result or `panic`.
fn agrees_with_the_native_run(fixture: &'static str, profile: Profile) {
    let compiled = Compiled::new(fixture, profile);
    let mut failures = Vec::new();
    let output = compiled.run_natively();
    for line in output.lines() {
        let [name, input, expected] = line.split(' ').collect::<Vec<_>>()[..] else {
            panic!("a malformed line: {line}");
        };
        let outcome = match compiled.interpret(name, input.parse().unwrap()) {
            (Ending::Returned, result) => result.to_string(),
            (Ending::Stopped(Stop::Abort(_), _), _) => "panic".into(),
            (other, _) => format!("{other:?}"),
        };
        if outcome != expected && !failures.iter().any(|(failed, _)| *failed == name) {
            failures.push((name, format!("for {input}: {outcome}, not {expected}")));
        }
    }
    assert!(output.lines().count() > 100);
    assert!(failures.is_empty(), "{failures:#?}");
}

#[test]
fn values_agree_with_overflow_checks() {
    agrees_with_the_native_run("values", Profile::Dev);
}

#[test]
fn values_agree_without_overflow_checks() {
    agrees_with_the_native_run("values", Profile::Release);
}

#[test]
fn temporaries_agree_without_debug_info() {
    agrees_with_the_native_run("temporaries", Profile::Dev);
}

fn fault(fault: Fault) -> impl Fn(&Stop) -> bool {
    move |stop| *stop == Stop::Undefined(fault)
}

/// Each case returns for 1, and for 255 stops as the start of its name says.
fn stops_are_of_the_right_kind(profile: Profile) {
    type Expectation<'a> = (&'a str, &'a dyn Fn(&Stop) -> bool);
    let expectations: [Expectation; 14] = [
        ("bounds_", &fault(Fault::OutOfBounds)),
        ("dangling_", &fault(Fault::Dangling)),
        ("float_", &fault(Fault::FloatToInteger)),
        ("free_", &fault(Fault::InvalidFree)),
        ("invalid_", &fault(Fault::InvalidValue)),
        ("misaligned_", &fault(Fault::Misaligned)),
        ("null_", &fault(Fault::Null)),
        ("overflow_", &fault(Fault::Overflow)),
        ("overlap_", &fault(Fault::Overlap)),
        ("precondition_", &fault(Fault::Precondition)),
        ("uninitialised_", &fault(Fault::Uninitialised)),
        ("unreachable_", &fault(Fault::Unreachable)),
        ("panic_", &|stop| matches!(stop, Stop::Abort(_))),
        ("refused_", &|stop| matches!(stop, Stop::Unsupported(_))),
    ];
    let compiled = Compiled::new("stops", profile);
    let mut failures = Vec::new();
    let source = include_str!("fixtures/stops.rs");
    for (prefix, is_expected) in expectations {
        let lines = source.lines().filter_map(|line| line.strip_prefix("    "));
        let cases = lines.filter(|line| line.starts_with(prefix));
        let names: Vec<&str> = cases.filter_map(|line| line.split('(').next()).collect();
        assert!(!names.is_empty(), "no case begins with {prefix}");
        for name in names {
            match [1, 255].map(|input| compiled.interpret(name, input).0) {
                [Ending::Returned, Ending::Stopped(stop, Some(span))]
                    if is_expected(&stop) && span.file.contains("/fixtures/") => {}
                endings => failures.push(format!("{name}: {endings:?}")),
            }
        }
    }
    assert!(failures.is_empty(), "{failures:#?}");
}

#[test]
fn stops_with_debug_assertions() {
    stops_are_of_the_right_kind(Profile::Dev);
}

#[test]
fn stops_without_debug_assertions() {
    stops_are_of_the_right_kind(Profile::Release);
}

/// Each row is a part of the MIR, what a later compiler might print there, and a part of the refusal.
#[test]
fn mir_that_is_not_known_is_refused_by_name() {
    #[rustfmt::skip]
    let alterations = [
        ("StorageLive(", "StorageAlloc(", "StorageAlloc("),
        ("= BitOr(", "= BitNor(", "the operator `BitNor`"),
        ("= BitOr(", "= BitOrUnchecked(", "the operator `BitOrUnchecked`"),
        ("= BitOr(", "= BitOr(copy _1, ", "the operator `BitOr`"),
        ("= MulWithOverflow(", "= MulSaturating(", "the operator `MulSaturating`"),
        ("= copy ", "= no_retag copy ", "no_retag"),
        ("(IntToInt)", "(IntToIntSaturating)", "the cast `IntToIntSaturating`"),
        ("(IntToInt)", "(IntToInt, Checked)", "(IntToInt, Checked)"),
        ("Implicit))", "Implicit)) checked", "as fn(u8) -> u16"),
        ("Scalar(0x05)", "Scalar(0x0105)", "the form of a constant `u8`"),
        ("Scalar(0x05)", "Lazy(0x05)", "Lazy(0x05)"),
        ("intrinsics::bswap::", "intrinsics::nibble_swap::", "the intrinsic `nibble_swap`"),
        ("\"index out of bounds", "\"pointer is stale", "pointer is stale"),
        ("otherwise: bb1]", "otherwise: bb1, undefined: bb1]", "undefined: bb1"),
        ("goto -> bb", "goto likely -> bb", "goto likely"),
        (", unwind continue]", ", unwind continue, yield: bb0]", "yield: bb0"),
        ("        return;", "        tailcall twice(move _1);", "tailcall"),
        ("    bb1: {", "    bb1 (resumed): {", "the format of the MIR"),
        ("    let mut _0", "    yields u8;\n    let mut _0", "the format of the MIR"),
        ("03 04  ", "03 ??  ", "the constant data"),
    ];
    let mut compiled = Compiled::new("doctored", Profile::Dev);
    assert_eq!(compiled.interpret("all", 1), (Ending::Returned, 8 << 8));
    let mut failures = Vec::new();
    for (old, new, named) in alterations {
        compiled.doctor(old, new);
        match compiled.interpret("all", 1).0 {
            Ending::Stopped(Stop::Unsupported(what), _) if what.contains(named) => {}
            ending => failures.push(format!("{new}: {ending:?}")),
        }
    }
    assert!(failures.is_empty(), "{failures:#?}");
}
