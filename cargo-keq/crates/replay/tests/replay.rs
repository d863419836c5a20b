//! Runs the entries in `native/` and looks at how each ends.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use keq_ir::{
    Action, Bytes, CallArgument, CallReply, Ending, Execution, Fault, FunctionBuilder, Global,
    Image, ImageObject, ListedProgram, Mutability, Operand, Pointer, Region, Spot, Step, Stop,
    Symbol, Target, Terminator,
};
use keq_replay::{Code, Error, Replayer, Unit};

const BUFFER: usize = 2;
const RESULT: usize = 3;

fn scratch() -> PathBuf {
    Path::new(env!("CARGO_TARGET_TMPDIR")).join("replay cache")
}

fn fixtures() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/native")
}

fn object(values: &[u8], global: Option<&str>) -> ImageObject {
    ImageObject {
        bytes: Bytes::plain(values.to_vec()),
        address_residue: 0,
        global: global.map(str::to_owned),
    }
}

/// A call of `entry` with a number and a pointer to the bytes `1, 2, … 8`.
struct Case {
    clang: PathBuf,
    code: Code,
    program: ListedProgram,
    image: Image,
}

impl Case {
    fn new(entry: &str, number: i32) -> Self {
        let checks = "signed-integer-overflow,shift,integer-divide-by-zero,float-cast-overflow";
        let mut pointer = object(&[0; 8], None);
        pointer.bytes.pointers.push(Pointer {
            at: 0,
            target: Target::Object(BUFFER),
            offset: 0,
        });
        Self {
            clang: std::env::var_os("CLANG").unwrap_or("clang".into()).into(),
            code: Code::Sources(vec![Unit {
                directory: fixtures(),
                source: "side.c".into(),
                flags: vec![
                    format!("-fsanitize={checks}"),
                    format!("-fsanitize-trap={checks}"),
                ],
            }]),
            program: ListedProgram::default(),
            image: Image {
                objects: vec![
                    object(&number.to_le_bytes(), None),
                    pointer,
                    object(&[1, 2, 3, 4, 5, 6, 7, 8], None),
                    object(&[0; 8], None),
                ],
                steps: vec![Step {
                    entry: entry.into(),
                    arguments: vec![0, 1],
                    result: RESULT,
                }],
                ..Image::default()
            },
        }
    }

    fn try_run(&self, expected: Option<Fault>) -> Result<Execution, Error> {
        let mut replayer = Replayer::new(&self.clang, &scratch(), Duration::from_millis(500))?;
        replayer.run(&self.code, &self.program, &self.image, expected)
    }

    fn run(&self, expected: Option<Fault>) -> Execution {
        let execution = self.try_run(expected);
        execution.unwrap_or_else(|error| panic!("{}: {error}", self.image.steps[0].entry))
    }
}

fn result(execution: &Execution) -> i64 {
    assert_eq!(execution.ending, Ending::Returned);
    i64::from_le_bytes(execution.objects[RESULT].values[..].try_into().unwrap())
}

fn stop(execution: Execution) -> Option<Stop> {
    match execution.ending {
        Ending::Stopped(stop, _) => Some(stop),
        Ending::Returned | Ending::Unfinished => None,
    }
}

#[test]
fn memory_and_pointers_come_back() {
    let execution = Case::new("advance", 8).run(None);
    assert_eq!(execution.objects[BUFFER].values[..2], [9, 2]);
    let past_the_end = Pointer {
        at: 0,
        target: Target::Object(BUFFER),
        offset: 8,
    };
    assert_eq!(execution.objects[RESULT].pointers, [past_the_end]);

    let mut case = Case::new("residue", 0);
    case.image.objects[BUFFER].address_residue = 37;
    assert_eq!(result(&case.run(None)), 37);
}

#[test]
fn results_are_followed_into_the_heap_and_to_constants() {
    for (predicted_text, is_confirmed) in [(b"yes\0", true), (b"yet\0", false)] {
        let mut case = Case::new("allocates", 5);
        let text = case.program.add_global(Global {
            name: "text".into(),
            span: None,
            align: 1,
            contents: Bytes::plain(predicted_text.to_vec()),
            mutability: Mutability::Constant,
            is_mergeable: false,
            is_sentinel: false,
            asked_align: None,
            visibility: keq_ir::Visibility::Private,
        });
        let mut code = FunctionBuilder::new("allocates");
        let [_, result] = [(); 2].map(|()| code.parameter(64, None).into());
        let node = code.define(64, |to| Action::Allocate {
            to,
            size: Operand::constant(16, 64),
            align: 8,
            region: Region::Heap,
        });
        code.store(node, Operand::Global(text, 0), 8);
        let second = code.offset_by(node, 8);
        code.store(result, second, 8);
        code.terminate(Terminator::Return(Vec::new()));
        case.program.add_function(code.finish());

        let objects = case.run(None).objects;
        let pointer = |target, offset| Pointer {
            at: 0,
            target,
            offset,
        };
        assert_eq!(objects[RESULT].pointers, [pointer(Target::Object(4), 8)]);
        assert_eq!(objects[4].values[8], 5);
        let to_text = [pointer(Target::Symbol(Symbol::Global(text)), 0)];
        assert_eq!(objects[4].pointers == to_text, is_confirmed);
    }
}

#[test]
fn the_program_keeps_its_own_streams_and_definitions() {
    assert_eq!(result(&Case::new("chatter", 0).run(None)), 1);
    assert_eq!(result(&Case::new("own_atoi", 0).run(None)), 77);
    assert_eq!(result(&Case::new("own_inline", 4).run(None)), 8);
}

#[test]
fn globals_are_set_and_read() {
    let mut case = Case::new("globals", 0);
    for (name, value) in [
        ("hidden", 10),
        ("elsewhere", 20),
        ("globals_body.calls", 30),
    ] {
        case.image
            .objects
            .push(object(&[value, 0, 0, 0], Some(name)));
    }
    let execution = case.run(None);
    assert_eq!(result(&execution), 11_21_31);
    let after = execution.objects[4..].iter().map(|bytes| bytes.values[0]);
    assert_eq!(after.collect::<Vec<_>>(), [11, 21, 31]);
}

fn device_reply(result: u128) -> CallReply {
    CallReply {
        name: "device".into(),
        results: vec![result],
        expected: vec![(32, None), (64, Some(2))],
        ..CallReply::default()
    }
}

#[test]
fn external_calls_are_recorded_and_answered() {
    let mut case = Case::new("external", -1);
    case.image.replies = vec![device_reply(7), device_reply(3)];
    case.image.replies[0]
        .writes
        .push((Spot::Argument { call: 0, index: 1 }, vec![42]));
    let execution = case.run(None);
    assert_eq!(
        (result(&execution), execution.objects[BUFFER].values[0]),
        (307, 42)
    );
    let first = [
        CallArgument::Bits(0xffff_ffff),
        CallArgument::Memory(vec![1, 2], Some((BUFFER, 0))),
    ];
    assert_eq!(execution.calls[0].name, "device");
    assert_eq!(execution.calls[0].arguments, first);
    assert_eq!(execution.calls[1].arguments, [0, 0].map(CallArgument::Bits));
}

#[test]
fn no_reply_is_given_from_the_first_unexpected_call_on() {
    let mut case = Case::new("external", -1);
    case.image.replies = vec![device_reply(7), device_reply(3)];
    case.image.replies[0].name = "another".into();
    let execution = case.run(None);
    assert_eq!(result(&execution), 0);
    let expected = execution.calls.iter().map(|call| call.was_expected);
    assert_eq!(Vec::from_iter(expected), [false, false]);
}

#[test]
fn an_external_function_of_the_c_library_is_not_really_called() {
    let mut case = Case::new("removes", 0);
    case.program.add_external("remove");
    assert_eq!(case.run(None).calls[0].name, "remove");
}

#[test]
fn float_arguments_are_found_where_the_interpreter_predicts_them() {
    let mut case = Case::new("floats", 0);
    let mix = Operand::Function(case.program.add_external("mix"));
    let mut code = FunctionBuilder::new("floats");
    let [_, pointer] = [(); 2].map(|()| code.parameter(64, None).into());
    let (zero, single) = (Operand::constant(0, 64), u128::from(2.5f32.to_bits()));
    code.call(
        mix,
        &[zero, zero, Operand::constant(single, 32), pointer],
        &[64],
    );
    case.program.add_function(code.finish());
    case.image.replies.push(CallReply {
        results: vec![6.0f64.to_bits().into()],
        name: "mix".into(),
        expected: vec![(64, None), (64, None), (32, None), (64, Some(1))],
        ..CallReply::default()
    });
    let execution = case.run(None);
    assert_eq!(result(&execution), 6);
    let (numbers, memory) = execution.calls[0].arguments.split_at(3);
    assert_eq!(numbers, [0, 0, single].map(CallArgument::Bits));
    assert!(matches!(memory, [CallArgument::Memory(bytes, _)] if bytes == &[1]));
}

#[test]
fn aborts_say_how() {
    for (entry, how) in [
        (
            "asserts",
            Stop::abort(keq_ir::Hazard::Assert, "fails the assertion `n > 0`"),
        ),
        ("exits", Stop::by_call("exit")),
        ("gives_up", Stop::by_call("fatal")),
    ] {
        assert_eq!(stop(Case::new(entry, 0).run(None)), Some(how));
    }
}

#[test]
fn endless_code_is_unfinished() {
    for entry in ["spins", "recurses"] {
        assert_eq!(Case::new(entry, 0).run(None).ending, Ending::Unfinished);
    }
}

/// Each row has a number on which the entry is undefined and, if there is one, a neighbour on
/// which it is not.
#[test]
fn faults_are_shown_and_their_near_misses_are_not() {
    for (entry, bad, good, fault) in [
        ("adds", i32::MAX, Some(i32::MAX - 1), Fault::Overflow),
        ("shifts", 32, Some(31), Fault::Shift),
        ("divides", 0, Some(1), Fault::DivisionByZero),
        ("converts", 256, Some(127), Fault::FloatToInteger),
        ("reads_byte", 8, Some(7), Fault::OutOfBounds),
        ("reads_byte", -1, Some(0), Fault::OutOfBounds),
        ("reads_word", 5, Some(4), Fault::OutOfBounds),
        ("reads_local", 4, Some(3), Fault::OutOfBounds),
        ("reads_aligned", 1, Some(4), Fault::Misaligned),
        ("reads_null", 0, None, Fault::Null),
        ("reads_freed", 0, None, Fault::Dangling),
        ("reads_returned", 0, None, Fault::Dangling),
        ("frees_twice", 0, None, Fault::InvalidFree),
        ("overlaps", 2, Some(1), Fault::Overlap),
        ("writes_literal", 0, None, Fault::WriteToConstant),
        ("returns_unset", 0, Some(1), Fault::Uninitialised),
        ("falls_off", 0, Some(1), Fault::Uninitialised),
    ] {
        let run = |number| stop(Case::new(entry, number).run(Some(fault)));
        assert_eq!(run(bad), Some(Stop::Undefined(fault)), "{entry}({bad})");
        assert_eq!(good.and_then(run), None, "{entry}({good:?})");
    }
}

#[test]
fn a_rust_library_has_statics_calls_panics_and_preconditions() {
    let library = Path::new(env!("CARGO_TARGET_TMPDIR")).join("libside.so");
    let mut rustc = Command::new("rustc");
    rustc.args(["--edition=2024", "--crate-type=cdylib", "-o"]);
    let status = rustc.arg(&library).arg(fixtures().join("side.rs")).status();
    assert!(status.unwrap().success());
    let run = |entry, number, expected| {
        let mut case = Case::new(entry, number);
        case.code = Code::Library(library.clone());
        case.image
            .objects
            .push(object(&[1, 0, 0, 0], Some("side::COUNT")));
        case.image.replies.push(device_reply(7));
        case.run(expected)
    };
    let execution = run("counts", 2, None);
    assert_eq!((result(&execution), execution.objects[4].values[0]), (7, 3));
    assert_eq!(execution.calls[0].arguments[0], CallArgument::Bits(3));
    let overflow = Stop::abort(
        keq_ir::Hazard::Panic,
        "panics: attempt to add with overflow",
    );
    assert_eq!(stop(run("counts", i32::MAX, None)), Some(overflow));
    assert_eq!(
        stop(run("peeks", 2, None)),
        Some(Stop::Undefined(Fault::Precondition))
    );
    // Nothing instruments this library, so only a guard page shows its read past the argument.
    let mut case = Case::new("peeks", 0);
    case.code = Code::Library(library);
    case.image.objects[0] = object(&[], None);
    let fault = Fault::OutOfBounds;
    assert_eq!(stop(case.run(Some(fault))), Some(Stop::Undefined(fault)));
}

#[test]
fn a_side_that_cannot_run_says_why() {
    let error_of = |case: Case| {
        let execution = case.try_run(None);
        execution.unwrap_err().to_string()
    };
    assert_eq!(
        error_of(Case::new("absent", 0)),
        "the native build failed: it has no `absent`"
    );
    let mut case = Case::new("adds", 0);
    case.clang = "no-such-clang".into();
    assert!(error_of(case).starts_with("cannot use no-such-clang: "));
}
