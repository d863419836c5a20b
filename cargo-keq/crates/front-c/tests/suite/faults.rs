//! Where C stops: undefined behaviour, aborts, and what we do not model.

use keq_ir::{Ending, Fault, Stop};

use crate::harness::{Project, call, run};

#[test]
fn each_function_stops_in_its_way_on_its_line() {
    let source = include_str!("../c/faults.c");
    let project = Project::new(&[("faults.c", source)]);
    let cases: Vec<(u32, &str, Vec<&str>)> = ((1..).zip(source.lines()))
        .filter_map(|(line, text)| {
            let (code, expectation) = text.split_once("} // ")?;
            let name = code.split_once("(long x)")?.0.rsplit(' ').next()?;
            Some((line, name, expectation.splitn(3, ' ').collect()))
        })
        .collect();
    let requests: Vec<_> = (cases.iter())
        .map(|(_, name, _)| project.request("faults.c", name, &[]))
        .collect();
    let compiled: Vec<_> = (project.compile_all(&requests).into_iter())
        .map(|compiled| compiled.unwrap_or_else(|error| panic!("{error}")))
        .collect();
    let program = compiled[0].unit.open().unwrap();
    let mut failures = Vec::new();
    for ((line, name, expectation), compiled) in cases.iter().zip(&compiled) {
        let [good, bad] = [0, 1].map(|at| {
            run(
                &program,
                &compiled.side.call,
                &[expectation[at].parse().unwrap()],
            )
        });
        let stops_as_expected = matches!(&bad, Err(Ending::Stopped(stop, Some(span)))
            if format!("{stop:?}").starts_with(expectation[2])
                && span.line == *line
                && span.file.ends_with("/faults.c"));
        if good.is_err() || !stops_as_expected {
            failures.push(format!("{name}: {good:?}, then {bad:?}"));
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

#[test]
fn flags_decide_what_stops() {
    let source = "#include <assert.h>
        long f(int x, int y) { assert(y != 7); return y < 0 ? x % y : (x + 1) << y; }";
    let project = Project::new(&[("a.c", source)]);
    let outcomes = |flags: &[&str], inputs: &[[i64; 2]]| -> Vec<_> {
        let compiled = project.compile(project.request("a.c", "f", flags)).unwrap();
        let outcome = |arguments: &[i64; 2]| match call(&compiled, arguments) {
            Err(Ending::Stopped(Stop::Undefined(fault), _)) => Err(Some(fault)),
            Err(Ending::Stopped(Stop::Abort(_), _)) => Err(None),
            other => Ok(other.unwrap()),
        };
        inputs.iter().map(outcome).collect()
    };
    let (least, most) = (i32::MIN.into(), i32::MAX.into());
    let [overflow, shift] = [Fault::Overflow, Fault::Shift].map(|fault| Err(Some(fault)));
    assert_eq!(
        outcomes(&["-fwrapv"], &[[most, 0], [0, 31], [0, 32], [least, -1]]),
        [
            Ok(least),
            Ok(least),
            shift,
            Err(Some(Fault::DivisionOverflow))
        ]
    );
    assert_eq!(
        outcomes(&["-fno-strict-overflow"], &[[most, 0]]),
        [Ok(least)]
    );
    assert_eq!(
        outcomes(&["-fwrapv", "-O2", "-fno-wrapv"], &[[most, 0], [0, 7]]),
        [overflow, Err(None)]
    );
    assert_eq!(
        outcomes(&["-ftrapv", "-DNDEBUG"], &[[most, 0], [0, 7]]),
        [Err(None), Ok(128)]
    );
}
