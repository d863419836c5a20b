//! One small program for each rule of the IR's meaning.

use std::rc::Rc;

use keq_ir::{
    Action, Bytes, CallArgument, CallReply, Definition, Ending, Execution, Fault, FunctionBuilder,
    FunctionId, Global, Image, ImageObject, ListedProgram, Mutability, Op, Operand, Overlap,
    Pointer, Region, Span, Spot, Step, Stop, Symbol, Target, Terminator, interpret,
};

/// Builds an entry whose one argument is 8 bytes, `1, 2, … 8`, at an odd address.
struct Entry {
    code: FunctionBuilder,
    program: ListedProgram,
    image: Image,
    argument: Operand,
    result: Operand,
}

fn word(value: u64) -> Operand {
    Operand::constant(value.into(), 64)
}

impl Entry {
    fn new() -> Self {
        let mut code = FunctionBuilder::new("entry");
        let [arguments, result] = [(); 2].map(|()| code.parameter(64, None).into());
        let argument = code.load(arguments, 64, 8);
        let object = |values, address_residue| ImageObject {
            bytes: Bytes::plain(values),
            address_residue,
            global: None,
        };
        let image = Image {
            objects: vec![object((1..=8).collect(), 1), object(vec![0; 8], 0)],
            steps: vec![Step {
                entry: "entry".into(),
                arguments: vec![0],
                result: 1,
            }],
            ..Image::default()
        };
        Self {
            code,
            program: ListedProgram::default(),
            image,
            argument,
            result,
        }
    }

    fn slot(&mut self, size: u64, align: u64) -> Operand {
        Operand::Slot(self.code.slot(size, align, None), 0)
    }

    fn allocate(&mut self, size: u64) -> Operand {
        self.code.define(64, |to| Action::Allocate {
            to,
            size: word(size),
            align: 8,
            region: Region::Heap,
        })
    }

    fn copy(&mut self, destination: Operand, source: Operand, length: u64) {
        self.code.push(Action::CopyBytes {
            destination,
            source,
            length: word(length),
            overlap: Overlap::None,
        });
    }

    fn global(&mut self, contents: Bytes<Symbol>, mutability: Mutability) -> Operand {
        let id = self.program.add_global(Global {
            name: format!("g{}", self.program.globals.len()),
            span: None,
            align: 8,
            contents,
            mutability,
            is_mergeable: false,
            is_sentinel: false,
            asked_align: None,
            visibility: keq_ir::Visibility::Private,
        });
        Operand::Global(id, 0)
    }

    fn run(mut self, result: Operand) -> Execution {
        self.code.store(self.result, result, 1);
        self.code.terminate(Terminator::Return(Vec::new()));
        self.program.add_function(self.code.finish());
        interpret(&self.program, &self.image, 10_000_000)
    }
}

fn result_of(body: impl FnOnce(&mut Entry) -> Operand) -> Bytes<Target> {
    let mut entry = Entry::new();
    let result = body(&mut entry);
    let mut execution = entry.run(result);
    assert_eq!(execution.ending, Ending::Returned);
    execution.objects.swap_remove(1)
}

fn ending_of(body: impl FnOnce(&mut Entry)) -> Ending {
    let mut entry = Entry::new();
    body(&mut entry);
    entry.run(word(0)).ending
}

#[track_caller]
fn assert_faults(fault: Fault, body: impl FnOnce(&mut Entry)) {
    assert_eq!(
        ending_of(body),
        Ending::Stopped(Stop::Undefined(fault), None)
    );
}

#[test]
fn masks_and_shifts_carry_uninitialised_bits() {
    let result = result_of(|e| {
        let byte = |bits| Operand::constant(bits, 8);
        let low = e
            .code
            .compute(Op::And, &[Operand::Uninitialised(8), byte(0x0f)]);
        let set = e.code.compute(Op::Or, &[low, byte(0x13)]);
        let shifted = e.code.compute(Op::ShiftLeft, &[set, byte(1)]);
        e.code.not(shifted)
    });
    assert_eq!(
        (result.values[0], result.uninitialised[0]),
        (0b1100_0001, 0b0001_1000)
    );
    assert_faults(Fault::Uninitialised, |e| {
        e.code
            .compute(Op::Xor, &[Operand::Uninitialised(64), word(0)]);
    });
}

#[test]
fn accesses_fault_by_kind() {
    assert_faults(Fault::OutOfBounds, |e| _ = e.code.load(e.argument, 72, 1));
    assert_faults(Fault::OutOfBounds, |e| {
        _ = e.code.offset(e.argument, word(9), true)
    });
    assert_faults(Fault::Misaligned, |e| _ = e.code.load(e.argument, 16, 2));
    assert_faults(Fault::Null, |e| _ = e.code.load(word(0), 8, 1));
    assert_faults(Fault::Misaligned, |e| {
        let slot = e.slot(4, 2);
        e.code.load(slot, 32, 4);
    });
    assert_faults(Fault::WriteToConstant, |e| {
        let constant = e.global(Bytes::plain(vec![0; 8]), Mutability::Constant);
        e.code.store(constant, word(1), 8);
    });
    assert_faults(Fault::Overlap, |e| {
        let next = e.code.offset_by(e.argument, 1);
        e.copy(next, e.argument, 2);
    });
    assert_faults(Fault::OutOfBounds, |e| {
        let string = e.argument;
        e.code.define(64, |to| Action::StringLength { to, string });
    });
    let harmless = ending_of(|e| {
        e.code.offset(e.argument, word(8), true);
        e.copy(word(0), Operand::Uninitialised(64), 0);
    });
    assert_eq!(harmless, Ending::Returned);
}

#[test]
fn dead_objects_stay_dead() {
    assert_faults(Fault::Dangling, |e| {
        let slot = e.code.slot(1, 1, None);
        e.code.push(Action::EndLifetime(slot));
        e.code.load(Operand::Slot(slot, 0), 8, 1);
    });
    assert_faults(Fault::Dangling, |e| {
        let mut leak = FunctionBuilder::new("leak");
        let slot = leak.slot(1, 1, None);
        leak.terminate(Terminator::Return(vec![Operand::Slot(slot, 0)]));
        let leak = Operand::Function(e.program.add_function(leak.finish()));
        let pointer = e.code.call(leak, &[], &[64])[0];
        e.code.load(pointer, 8, 1);
    });
    assert_faults(Fault::InvalidFree, |e| {
        let pointer = e.allocate(1);
        e.code.push(Action::Free { pointer });
        e.code.push(Action::Free { pointer });
    });
}

#[test]
fn provenance_survives_memory_but_not_arithmetic() {
    let result = result_of(|e| {
        let (first, second, heap) = (e.slot(8, 8), e.slot(8, 8), e.allocate(4));
        let inner = e.code.offset_by(heap, 3);
        e.code.store(first, inner, 8);
        e.copy(second, first, 8);
        e.code.load(second, 64, 8)
    });
    let expected = Pointer {
        at: 0,
        target: Target::Object(2),
        offset: 3,
    };
    assert_eq!(result.pointers, [expected]);

    let result = result_of(|e| e.code.compute(Op::Add, &[e.argument, word(1)]));
    assert_eq!(result.pointers, []);
    let ending = ending_of(|e| _ = e.code.load(word(0x4000_0000), 8, 1));
    assert!(matches!(ending, Ending::Stopped(Stop::Unsupported(_), _)));
    let result = result_of(|e| {
        let address = e.code.compute(Op::Add, &[e.argument, word(1)]);
        let pointer = e.code.define(64, |to| Action::FromAddress { to, address });
        e.code.load(pointer, 8, 1)
    });
    assert_eq!(result.values[0], 2);
}

#[test]
fn an_image_object_stands_in_for_its_global() {
    let result = result_of(|e| {
        e.global(Bytes::plain(vec![0; 8]), Mutability::Mutable);
        e.image.objects[0].global = Some("g0".into());
        let mut table = Bytes::plain(vec![0; 8]);
        table.pointers.push(Pointer {
            at: 0,
            target: Symbol::Global(keq_ir::GlobalId(0)),
            offset: 4,
        });
        let table = e.global(table, Mutability::Constant);
        let pointer = e.code.load(table, 64, 8);
        e.code.load(pointer, 8, 1)
    });
    assert_eq!(result.values[0], 5);
}

#[test]
fn external_calls_are_recorded_and_answered() {
    let mut entry = Entry::new();
    let callee = Operand::Function(entry.program.add_external("device"));
    entry.image.replies.push(CallReply {
        by_value: Vec::new(),
        name: "device".into(),
        results: vec![7],
        watched: vec![(Spot::Object(0), 1)],
        writes: vec![(Spot::Argument { call: 0, index: 1 }, vec![9])],
        expected: vec![(64, None), (64, Some(2))],
    });
    let first = entry.code.call(callee, &[word(5), entry.argument], &[8])[0];
    let second = entry.code.call(callee, &[], &[8])[0];
    let both = entry.code.compute(Op::Concat, &[second, first]);
    let execution = entry.run(both);
    let arguments = [
        CallArgument::Bits(5),
        CallArgument::Memory(vec![1, 2], Some((0, 0))),
    ];
    assert_eq!(execution.calls[0].arguments, arguments);
    assert_eq!(execution.calls[0].watched, [[1]]);
    let expected = execution.calls.iter().map(|call| call.was_expected);
    assert_eq!(Vec::from_iter(expected), [true, false]);
    assert_eq!(execution.objects[0].values[..2], [9, 2]);
    assert_eq!(execution.objects[1].values[..2], [7, 0]);
}

#[test]
fn a_stop_in_a_library_is_placed_at_the_users_call() {
    let span = |line| Span {
        file: "a.c".into(),
        line,
        column: 1,
    };
    let stop = Stop::by_call("abort");
    let ending = ending_of(|e| {
        let mut library = FunctionBuilder::new("abort");
        library.function_mut().is_library = true;
        library.set_span(Some(span(99)));
        library.terminate(Terminator::Stop(stop.clone()));
        let callee = Operand::Function(e.program.add_function(library.finish()));
        e.code.set_span(Some(span(3)));
        e.code.call(callee, &[], &[]);
    });
    assert_eq!(ending, Ending::Stopped(stop, Some(span(3))));
}

#[test]
fn endless_recursion_is_unfinished() {
    let ending = ending_of(|e| {
        let itself = Operand::Function(FunctionId(0));
        e.code.call(itself, &[], &[]);
        let mut endless = FunctionBuilder::new("endless");
        endless.call(itself, &[], &[]);
        let endless = Definition::Body(Rc::new(endless.finish()));
        e.program.functions.push(endless);
    });
    assert_eq!(ending, Ending::Unfinished);
}

#[test]
fn malformed_code_is_refused_and_can_be_printed() {
    let mut code = FunctionBuilder::new("f");
    let x = code.parameter(32, Some("x".into()));
    code.copy(x, word(1));
    code.terminate(Terminator::Return(vec![x.into()]));
    let function = code.finish();
    assert_eq!(
        function.validate().unwrap_err().to_string(),
        "malformed code for `f` (b0, instruction 0: a copy between widths)"
    );
    assert_eq!(
        function.to_string(),
        "fn f(r0'x:32) {\nb0:\n  r0'x:32 = 1:64\n  return r0'x\n}"
    );
}
