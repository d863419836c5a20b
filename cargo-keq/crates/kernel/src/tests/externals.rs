//! Loops that call external functions, in a pair and in a candidate that is alone.

use keq_claim::invariant::{Buffer, Hold, Invariant};
use keq_claim::run::Kind;
use keq_claim::{Audit, Purpose, Role, Setup};
use keq_explore::Path;
use keq_ir::{
    Definition, External, Fault, FunctionBuilder, FunctionId, Lending, ListedProgram, Op, Operand,
    Stop, Type,
};
use keq_solver::Session;

use super::fixture::{Body, Fixture, counting, integer, number, turn, with_entry, zero};
use super::induction::counted;
use super::script::{Claim, Head, IN_STEP, ONE_SIDED, Script};
use crate::Goal;

/// Calls an external function that writes through no pointer.
fn show(code: &mut FunctionBuilder, value: Operand) {
    code.call(Operand::Function(FunctionId(0)), &[value], &[]);
}

fn calling(bodies: [Body; 2]) -> Fixture {
    let external = External {
        parameters: vec![Lending::Constant],
        ..External::named("show")
    };
    let declared = ListedProgram {
        functions: vec![Definition::External(external.into())],
        globals: Vec::new(),
    };
    Fixture {
        programs: bodies.map(|body| with_entry(declared.clone(), body)),
        ..Fixture::new(&integer(4, false), [&zero, &zero])
    }
}

fn same_index(head: &Head) -> Invariant {
    head.equal(&["i"])
}

/// The address of a local that holds `value`.
fn local(code: &mut FunctionBuilder, value: u128) -> Operand {
    let address = Operand::Slot(code.slot(4, 4, None), 0);
    code.store(address, number(value), 4);
    address
}

#[test]
fn the_calls_before_a_loop_must_match_and_those_in_it_start_afresh() {
    let first_showing = |value| {
        move |code: &mut FunctionBuilder, argument| {
            show(code, number(value));
            counting(code, argument, 1, &show);
            number(0)
        }
    };
    calling([&first_showing(1), &first_showing(1)]).attempt(|_, goal| {
        let mut script = Script::new(goal, IN_STEP, &[&same_index]);
        assert!(script.is_accepted());
        let calls = |step: usize| script.asked[step].head().unwrap().calls.len();
        assert_eq!([calls(0), calls(1)], [1, 0]);
    });
    calling([&first_showing(1), &first_showing(2)])
        .attempt(|_, goal| assert!(!Script::new(goal, IN_STEP, &[&same_index]).is_accepted()));
}

#[test]
fn a_side_that_loops_by_itself_keeps_its_calls_and_makes_no_more() {
    let accepts = |before: u128, within: bool| {
        let once = |code: &mut FunctionBuilder, _| {
            show(code, number(1));
            number(0)
        };
        let looping = |code: &mut FunctionBuilder, argument| {
            show(code, number(before));
            counting(code, argument, 1, &|code, index| {
                if within {
                    show(code, index);
                }
            });
            number(0)
        };
        calling([&once, &looping])
            .attempt(|_, goal| Script::new(goal, ONE_SIDED, &[&counted]).is_accepted())
    };
    assert!(accepts(1, false) && !accepts(2, false) && !accepts(1, true));
}

#[test]
fn what_an_iteration_lends_is_lent_from_the_start() {
    let lending = |value| {
        move |code: &mut FunctionBuilder, argument| {
            let address = local(code, value);
            counting(code, argument, 1, &|code, _| show(code, address));
            number(0)
        }
    };
    let accepts = |value| {
        calling([&lending(1), &lending(value)])
            .attempt(|_, goal| Script::new(goal, IN_STEP, &[&same_index]).is_accepted())
    };
    assert!(accepts(1) && !accepts(2));
}

struct Everything;

impl Audit for Everything {
    fn is_news(&self, _: &Path) -> bool {
        true
    }

    fn type_of_global(&self, _: &str) -> Option<&Type> {
        None
    }
}

/// How a function that is alone may end, if the claim about its loop is accepted.
fn ends(body: Body, claim: Claim) -> Option<Vec<Kind>> {
    let (fixture, terms, turn) = (calling([&zero, body]), Session::default(), turn());
    let pair = fixture.pair();
    let setup = Setup {
        purpose: Purpose::Safety(&Everything),
        ..Setup::inlined(&pair, &terms, &turn)
    };
    let done = setup.run(|context| {
        let (goal, claims) = (Goal::whole(context).unwrap(), [claim]);
        let mut script = Script::new(&goal, ONE_SIDED, &claims);
        let paths = script.play(|goal, script| goal.ends(script, &0))?;
        assert!(!script.is_accepted());
        Some(paths.iter().map(|path| Kind::of(&path.end)).collect())
    });
    done.unwrap()
}

#[test]
fn the_ends_of_a_lone_loop_include_a_late_fault() {
    let faulty = |code: &mut FunctionBuilder, argument| {
        counting(code, argument, 1, &|code, index| {
            let is_there = code.compute(Op::Equal, &[index, number(1000)]);
            code.forbid(is_there, Stop::Undefined(Fault::DivisionByZero));
        });
        number(0)
    };
    assert_eq!(
        ends(&faulty, &counted),
        Some(vec![Kind::Returns, Kind::Undefined])
    );
    assert_eq!(ends(&faulty, &|_| Invariant::default()), None);
}

fn wide(code: &mut FunctionBuilder, argument: Operand) -> Operand {
    let value = code.load(argument, 32, 4);
    code.resize(value, 64, false)
}

/// Whether a lone function is judged whose loop forgets `p`, and that then shows a value.
fn is_judged(is_pointer: [bool; 2], shown: Body) -> bool {
    let body = |code: &mut FunctionBuilder, argument| {
        let [first, later] = is_pointer.map(|it| match it {
            true => argument,
            false => Operand::constant(0, 64),
        });
        let pointer = code.named_register(64, Some("p".into()));
        code.copy(pointer, first);
        counting(code, argument, 1, &|code, _| code.copy(pointer, later));
        let value = shown(code, argument);
        show(code, value);
        code.extract(pointer.into(), 0, 32)
    };
    let forgetting = |head: &Head| {
        let mut invariant = counted(head);
        (invariant.slots).push((head.slot(Role::Candidate, "p"), Hold::Anything));
        invariant
    };
    ends(&body, &forgetting).is_some()
}

#[test]
fn a_lone_loop_must_not_forget_a_pointer_that_an_external_function_may_get() {
    assert!(is_judged([false, false], &wide));
    assert!(!is_judged([true, false], &wide) && !is_judged([false, true], &wide));
}

#[test]
fn only_a_wide_variable_or_written_memory_may_hold_a_forgotten_address() {
    let is_judged = |shown: Body| is_judged([true, true], shown);
    assert!(is_judged(&|code, argument| code.load(argument, 32, 4)));
    assert!(is_judged(&|_, _| Operand::constant(7, 64)));
    assert!(is_judged(&|_, argument| argument));
    assert!(!is_judged(&|code, _| local(code, 7)));
}

#[test]
fn forgetting_an_object_forgets_its_pointers() {
    let is_judged = |holds_a_pointer: bool| {
        let body = |code: &mut FunctionBuilder, argument| {
            let (object, value) = (code.slot(24, 8, None), wide(code, argument));
            let held = if holds_a_pointer { argument } else { value };
            code.store(Operand::Slot(object, 0), held, 8);
            counting(code, argument, 1, &|_, _| {});
            show(code, Operand::Slot(object, 0));
            number(0)
        };
        let forgetting = |head: &Head| {
            let mut objects = head.entry.head().unwrap().memory.iter();
            let found = objects.find(|it| head.world.as_word(it.1.size) == Some(24));
            let forgotten = Buffer::Forgotten {
                role: Role::Candidate,
                object: found.unwrap().0,
                may_be_dead: false,
            };
            Invariant {
                buffers: vec![forgotten],
                ..counted(head)
            }
        };
        ends(&body, &forgetting).is_some()
    };
    assert!(is_judged(false) && !is_judged(true));
}
