//! `promote_slots` must change nothing that the interpreter can see, and must find its slots.

use std::rc::Rc;

use keq_ir::generate::{self, Features};
use keq_ir::{
    Action, Definition, Ending, Function, FunctionBuilder, ListedProgram, Op, Operand, Overlap,
    SlotId, Terminator, interpret, promote_slots,
};

fn bodies(program: &ListedProgram) -> impl Iterator<Item = &Function> {
    program.functions.iter().filter_map(|one| match one {
        Definition::Body(function) => Some(&**function),
        Definition::External(_) => None,
    })
}

fn listing(program: &ListedProgram) -> String {
    let texts: Vec<String> = bodies(program).map(Function::to_string).collect();
    texts.join("\n")
}

/// Set `KEQ_SEEDS` for a longer campaign.
#[test]
fn generated_programs_keep_their_meaning() {
    let seeds = std::env::var("KEQ_SEEDS").map_or(600, |count| count.parse().unwrap());
    let (mut returned, mut stopped, mut slots_before, mut slots_after) = (0, 0, 0, 0);
    for seed in 0..seeds {
        let features = Features {
            statements: [4, 12, 30][seed as usize % 3],
            hard_arithmetic: true,
            pointers_among_numbers: true,
        };
        let original = generate::program(seed, features);
        let mut promoted = original.clone();
        promoted.functions = bodies(&original)
            .map(|function| Definition::Body(Rc::new(promote_slots(function))))
            .collect();
        for (before, after) in bodies(&original).zip(bodies(&promoted)) {
            assert_eq!((before.validate(), after.validate()), (Ok(()), Ok(())));
            slots_before += before.slots.len();
            slots_after += after.slots.len();
        }
        for input in 0..4 {
            let image = generate::image(seed * 4 + input);
            let [before, after] = [&original, &promoted].map(|one| interpret(one, &image, 20_000));
            assert_eq!(
                (&before.ending, &before.objects),
                (&after.ending, &after.objects),
                "seed {seed}:\n{}\nbecame\n{}",
                listing(&original),
                listing(&promoted)
            );
            returned += usize::from(before.ending == Ending::Returned);
            stopped += usize::from(matches!(before.ending, Ending::Stopped(..)));
        }
    }
    assert!(
        returned > stopped && stopped > returned / 10,
        "{returned} and {stopped}"
    );
    assert!(
        slots_after * 2 < slots_before,
        "{slots_after} of {slots_before}"
    );
}

fn word(value: u64) -> Operand {
    Operand::constant(value.into(), 64)
}

fn copy(code: &mut FunctionBuilder, destination: Operand, source: Operand, length: u64) {
    code.push(Action::CopyBytes {
        destination,
        source,
        length: word(length),
        overlap: Overlap::None,
    });
}

fn promoted(mut code: FunctionBuilder, result: Operand) -> Function {
    code.terminate(Terminator::Return(vec![result]));
    promote_slots(&code.finish())
}

#[test]
fn an_iterator_behind_a_stored_reference_becomes_registers() {
    let mut code = FunctionBuilder::new("last");
    let start = code.parameter(64, Some("start".into())).into();
    let [made, iterator] = ["made", "iter"].map(|name| code.slot(16, 8, Some(name.into())));
    let reference = code.slot(8, 8, None);
    code.store(Operand::Slot(made, 0), word(3), 8);
    code.store(Operand::Slot(made, 8), start, 8);
    copy(
        &mut code,
        Operand::Slot(iterator, 0),
        Operand::Slot(made, 0),
        16,
    );
    let [head, body, exit] = [(); 3].map(|()| code.block());
    code.jump(head);
    code.switch_to(head);
    code.push(Action::BeginLifetime(reference));
    code.store(Operand::Slot(reference, 0), Operand::Slot(iterator, 0), 8);
    let cursor = code.load(Operand::Slot(iterator, 8), 64, 8);
    let is_done = code.compute(Op::Equal, &[cursor, word(0)]);
    code.branch(is_done, exit, body);
    code.switch_to(body);
    let this = code.load(Operand::Slot(reference, 0), 64, 8);
    let field = code.offset(this, word(8), true);
    let next = code.load(cursor, 64, 8);
    code.store(field, next, 8);
    code.push(Action::EndLifetime(reference));
    code.jump(head);
    code.switch_to(exit);
    let text = promoted(code, word(0)).to_string();
    let expected = "\
fn last(r0'start:64) {
b0:
  r4'iter+8:64 = r0'start
  jump b1
b1:
  r1:64 = r4'iter+8
  r2:1 = Equal r4'iter+8, 0:64
  switch r2 [1 -> b3] else b2
b2:
  r3:64 = load r1, align 8
  r4'iter+8:64 = r3
  jump b1
b3:
  return 0:64
}";
    assert_eq!(text, expected);
}

#[test]
fn a_slot_that_may_be_dead_when_it_is_read_stays() {
    for (ends_lifetime, slots) in [(false, 0), (true, 1)] {
        let mut code = FunctionBuilder::new("f");
        let condition = code.parameter(1, None).into();
        let slot = code.slot(4, 4, None);
        let [detour, join] = [(); 2].map(|()| code.block());
        code.branch(condition, detour, join);
        code.switch_to(detour);
        code.push(Action::EndLifetime(slot));
        if !ends_lifetime {
            code.push(Action::BeginLifetime(slot));
        }
        code.jump(join);
        code.switch_to(join);
        let value = code.load(Operand::Slot(slot, 0), 32, 4);
        assert_eq!(promoted(code, value).slots.len(), slots);
    }
}

#[test]
fn a_pointer_from_before_a_redeclaration_is_not_taken_for_its_slot() {
    for (is_stale, crosses_blocks) in [(false, false), (false, true), (true, false), (true, true)] {
        let mut code = FunctionBuilder::new("f");
        let condition = code.parameter(1, None).into();
        let (slot, pointer) = (code.slot(4, 4, None), code.register(64));
        if !is_stale {
            code.push(Action::Redeclare(slot));
        }
        code.copy(pointer, Operand::Slot(slot, 0));
        let [detour, join] = [(); 2].map(|()| code.block());
        let always = Operand::constant(1, 1);
        code.branch(
            if crosses_blocks { condition } else { always },
            detour,
            join,
        );
        code.switch_to(detour);
        if is_stale {
            code.push(Action::Redeclare(slot));
        }
        code.jump(join);
        code.switch_to(join);
        let value = code.load(pointer.into(), 32, 4);
        assert_eq!(promoted(code, value).slots.len(), usize::from(is_stale));
    }
}

#[test]
fn a_slot_that_would_cut_a_passing_pointer_stays() {
    for (width, slots) in [(64, 0), (32, 1)] {
        let mut code = FunctionBuilder::new("f");
        let [from, to] = [(); 2].map(|()| code.parameter(64, None).into());
        let slot = Operand::Slot(code.slot(8, 8, None), 0);
        copy(&mut code, slot, from, 8);
        let value = code.load(slot, width, 4);
        copy(&mut code, to, slot, 8);
        assert_eq!(promoted(code, value).slots.len(), slots);
    }
}

#[test]
fn a_long_chain_of_copies_and_blocks_collapses() {
    let mut code = FunctionBuilder::new("f");
    let value = code.parameter(64, None).into();
    let first = code.slot(8, 8, None);
    code.store(Operand::Slot(first, 0), value, 8);
    for id in 1..15_000 {
        let (slot, block) = (code.slot(8, 8, None), code.block());
        code.push(Action::BeginLifetime(slot));
        copy(
            &mut code,
            Operand::Slot(slot, 0),
            Operand::Slot(SlotId(id - 1), 0),
            8,
        );
        code.push(Action::EndLifetime(SlotId(id - 1)));
        code.jump(block);
        code.switch_to(block);
    }
    let last = code.load(Operand::Slot(SlotId(14_999), 0), 64, 8);
    assert_eq!(
        promoted(code, last).to_string(),
        "fn f(r0:64) {\nb0:\n  return r0\n}"
    );
}
