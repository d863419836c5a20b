//! The routes' code, run by the interpreter.

#[path = "fixtures/library.rs"]
mod library;

use keq_front_rust::{Pair, Route};
use keq_ir::{Bytes, Ending, Fault, Image, ImageObject, Program, Side, Step, Stop, interpret};
use libtest_mimic::{Failed, Trial};

use crate::pairs_of;

const MOST_STEPS: u64 = 5_000_000;

pub fn trials() -> Vec<Trial> {
    let mut trials = Vec::new();
    for route in [Route::Llvm, Route::Mir] {
        let name = format!("{route:?}::the_standard_library_runs_as_it_does_natively");
        trials.push(Trial::test(name, move || library_agrees(route)));
        for profile in ["dev", "release"] {
            let name = format!("{route:?}::each_stop_is_of_the_right_kind_in_{profile}");
            trials.push(Trial::test(name, move || stops_are_right(route, profile)));
        }
    }
    trials
}

/// MIR may refuse a function, since LLVM IR then takes it. Neither may run it wrongly.
fn is_excused(route: Route, outcome: &Result<u64, Stop>) -> bool {
    route == Route::Mir && matches!(outcome, Err(Stop::Unsupported(_)))
}

fn library_agrees(route: Route) -> Result<(), Failed> {
    let mut wrong = Vec::new();
    each_function(&pairs_of("library", None), route, |side, program| {
        let (_, native) = library::ALL.iter().find(|f| f.0 == side.name).unwrap();
        for input in inputs() {
            let (found, expected) = (run(program, side, input), native(input));
            if found != Ok(expected) && !is_excused(route, &found) {
                wrong.push(format!(
                    "{}({input:?}) is {expected}, not {found:?}",
                    side.name
                ));
                break;
            }
        }
    });
    report(&wrong)
}

/// A fixture's module says how its functions end for the first input. All return for the second.
fn stops_are_right(route: Route, profile: &str) -> Result<(), Failed> {
    let mut wrong = Vec::new();
    each_function(
        &pairs_of("faults", Some(profile)),
        route,
        |side, program| {
            let (faulty, sound) = (run(program, side, [0xff; 8]), run(program, side, [1; 8]));
            let (module, _) = side.name.split_once("::").unwrap();
            let is_right = match (module, &faulty) {
                ("overflows", Ok(_)) => profile == "release",
                ("overflows", Err(Stop::Abort(_))) => profile == "dev",
                ("aborts", Err(Stop::Abort(_))) | ("unsupported", Err(Stop::Unsupported(_))) => {
                    true
                }
                ("undefined", Err(Stop::Undefined(fault))) => *fault != Fault::WriteToConstant,
                _ => is_excused(route, &faulty),
            };
            if !is_right || !(sound.is_ok() || is_excused(route, &sound)) {
                wrong.push(format!("{} gives {faulty:?} and {sound:?}", side.name));
            }
        },
    );
    report(&wrong)
}

fn each_function(pairs: &[Pair], route: Route, mut check: impl FnMut(&Side, &dyn Program)) {
    let build = pairs[0].krate.build(route).unwrap();
    let program = build.open(false, || ()).unwrap();
    for pair in pairs {
        check(&build.sides(pair).unwrap().candidate, program.as_ref());
    }
}

fn report(wrong: &[String]) -> Result<(), Failed> {
    match wrong {
        [] => Ok(()),
        _ => Err(wrong.join("\n").into()),
    }
}

/// Edge cases, then bytes that are sometimes text.
fn inputs() -> Vec<[u8; 8]> {
    let mut inputs = vec![
        [0; 8],
        [0xff; 8],
        *b" -12.5e1",
        *b"12345678",
        *b"a\xc3\xa9 B,c\n",
    ];
    let mut random = fastrand::Rng::with_seed(1);
    inputs.extend((0..3).map(|_| random.u64(..).to_le_bytes()));
    inputs.extend((0..3).map(|_| [(); 8].map(|()| random.choice(*b"ab1 ,-Z").unwrap())));
    inputs
}

fn run(program: &dyn Program, side: &Side, input: [u8; 8]) -> Result<u64, Stop> {
    let object = |bytes: [u8; 8]| ImageObject {
        bytes: Bytes::plain(bytes.to_vec()),
        address_residue: 0,
        global: None,
    };
    let image = Image {
        objects: vec![object(input), object([0; 8])],
        steps: vec![Step {
            entry: side.call.entry.clone(),
            arguments: vec![0],
            result: 1,
        }],
        ..Image::default()
    };
    let execution = interpret(program, &image, MOST_STEPS);
    match execution.ending {
        Ending::Returned => {
            let result = execution.objects[1].values.as_slice();
            Ok(u64::from_le_bytes(result.try_into().unwrap()))
        }
        Ending::Stopped(stop, _) => Err(stop),
        Ending::Unfinished => panic!("{} does not end", side.name),
    }
}
