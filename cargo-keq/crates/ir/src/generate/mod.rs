//! Seeded random programs, on which the passes and the explorer are held against the interpreter.
//!
//! They are valid, and what they do never depends on where a slot, a global or an allocation lies.
//! Many have faults on some inputs, and a few never end on some.

mod control;
mod memory;
mod pointers;

use fastrand::Rng;

use self::memory::Object;
use crate::{
    Action, Bytes, Function, FunctionBuilder, FunctionId, Global, GlobalId, Image, ImageObject,
    ListedProgram, Mutability, Op, Operand, Register, Span, Step, Terminator,
};

/// The symbol of a generated program's entry. Its one argument is [`INPUT_BYTES`] of memory, which
/// it may write to.
pub const ENTRY: &str = "entry";
/// The size of the entry's argument, which is aligned to 8.
pub const INPUT_BYTES: u64 = 24;
/// Where the interpreter puts the entry's argument.
pub const INPUT_ADDRESS: u64 = 1 << crate::interpret::SPACING;
/// The size of the entry's result.
pub const RESULT_BYTES: u64 = 128;

/// Each is `fn(pointer, 32 bits, depth) -> 32 bits`, and calls one only while `depth` is not zero.
const HELPERS: [FunctionId; 2] = [FunctionId(0), FunctionId(1)];
const TABLE: GlobalId = GlobalId(0);
const TABLE_BYTES: u64 = 32;
const WIDTHS: [u32; 8] = [8, 8, 16, 32, 32, 64, 64, 128];

/// What generated programs may contain.
#[derive(Clone, Copy, Debug)]
pub struct Features {
    /// About how many statements a function has.
    pub statements: u32,
    /// Products and quotients of variables, which solvers are slow on.
    pub hard_arithmetic: bool,
    /// Pointers to the input that are stored among numbers, and so get read or overwritten in part.
    pub pointers_among_numbers: bool,
}

/// The program with this seed.
pub fn program(seed: u64, features: Features) -> ListedProgram {
    let mut random = Rng::with_seed(seed);
    let mut program = ListedProgram::default();
    let mut table: Vec<u8> = (0..TABLE_BYTES).map(|_| random.u8(..)).collect();
    table[TABLE_BYTES as usize - 1] = 0;
    program.add_global(Global {
        name: "table".into(),
        span: None,
        align: 8,
        contents: Bytes::plain(table),
        mutability: Mutability::Constant,
        is_mergeable: false,
        is_sentinel: false,
        asked_align: None,
        visibility: crate::Visibility::Private,
    });
    for id in HELPERS {
        let name = format!("helper{}", id.0);
        program.add_function(Generator::new(&name, &mut random, features).helper());
    }
    program.add_function(Generator::new(ENTRY, &mut random, features).entry());
    program
}

/// An image that calls [`ENTRY`]. Object 0 is the input with this seed, and object 1 the result.
pub fn image(seed: u64) -> Image {
    let mut random = Rng::with_seed(seed);
    let noise = random.u8(..);
    let byte = |_| match random.u8(..) {
        chance if chance < noise => random.u8(..),
        chance => [0, 0, 0, 1, 2, 3, 0x80, 0xff][usize::from(chance % 8)],
    };
    let object = |values| ImageObject {
        bytes: Bytes::plain(values),
        address_residue: 0,
        global: None,
    };
    Image {
        objects: vec![
            object((0..INPUT_BYTES).map(byte).collect()),
            object(vec![0; RESULT_BYTES as usize]),
        ],
        steps: vec![Step {
            entry: ENTRY.into(),
            arguments: vec![0],
            result: 1,
        }],
        ..Image::default()
    }
}

fn word(value: u64) -> Operand {
    Operand::constant(value.into(), 64)
}

/// Writes one function.
struct Generator {
    code: FunctionBuilder,
    random: Rng,
    features: Features,
    /// How many choices in a thousand take no care to avoid a fault.
    recklessness: u32,
    statements_left: u32,
    variables: Vec<Register>,
    /// The memory in scope that holds numbers. The first is the function's argument.
    objects: Vec<Object>,
    /// Registers and places in slots that hold a pointer to at least [`memory::REACH`] bytes.
    pointer_variables: Vec<Register>,
    pointer_places: Vec<Operand>,
    /// A helper's last parameter.
    depth: Option<Operand>,
    /// What the function returns, wherever it does.
    returned: Vec<Operand>,
}

impl Generator {
    fn new(name: &str, random: &mut Rng, features: Features) -> Self {
        Self {
            code: FunctionBuilder::new(name),
            random: random.fork(),
            features,
            recklessness: [0, 0, 5, 30][random.usize(..4)],
            statements_left: features.statements,
            variables: Vec::new(),
            objects: Vec::new(),
            pointer_variables: Vec::new(),
            pointer_places: Vec::new(),
            depth: None,
            returned: Vec::new(),
        }
    }

    fn helper(mut self) -> Function {
        let pointer = self.code.parameter(64, None);
        let number = self.code.parameter(32, None);
        self.depth = Some(self.code.parameter(64, None).into());
        self.statements_left /= 4;
        self.variables.push(number);
        self.returned.push(number.into());
        self.body(Object::new(pointer.into(), memory::REACH, 1));
        self.finish()
    }

    fn entry(mut self) -> Function {
        let [arguments, result] = [(); 2].map(|()| self.code.parameter(64, None).into());
        let input = self.code.load(arguments, 64, 8);
        self.body(Object::new(input, INPUT_BYTES, 8));
        let mut at = 0;
        for variable in self.variables.clone() {
            let address = self.code.offset_by(result, at);
            self.code.store(address, variable.into(), 1);
            at += u64::from(self.code.width(variable.into()) / 8);
        }
        let rest = self.code.offset_by(result, at);
        self.copy_any_object_to(rest);
        self.finish()
    }

    fn finish(mut self) -> Function {
        self.code.terminate(Terminator::Return(self.returned));
        self.code.finish()
    }

    fn body(&mut self, argument: Object) {
        self.start_line();
        for _ in 0..4 {
            let width = self.pick(&WIDTHS).min(argument.size as u32 * 8);
            let variable = self.code.register(width);
            let at = self.random.u64(..=argument.size - u64::from(width / 8));
            let address = self.code.offset_by(argument.start, at);
            let value = self.code.load(address, width, 1);
            if !self.is_reckless() {
                self.code.copy(variable, value);
            }
            self.variables.push(variable);
        }
        self.objects.push(argument);
        self.declare_memory();
        while self.statements_left > 0 {
            self.statement(0);
        }
    }

    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.random.usize(..choices.len())]
    }

    fn one_in(&mut self, count: u32) -> bool {
        self.random.u32(..count) == 0
    }

    fn is_reckless(&mut self) -> bool {
        self.random.u32(..1000) < self.recklessness
    }

    fn variable(&mut self) -> Register {
        self.variables[self.random.usize(..self.variables.len())]
    }

    fn assign(&mut self, value: Operand) {
        let variable = self.variable();
        let value = (self.code).resize(value, self.code.width(variable.into()), false);
        self.code.copy(variable, value);
    }

    fn constant(&mut self, width: u32) -> Operand {
        let (small, any) = (self.random.u128(..10), self.random.u128(..));
        Operand::constant(
            self.pick(&[small, small, !small, any, 1 << (width - 1)]),
            width,
        )
    }

    fn number(&mut self, width: u32, depth: u32) -> Operand {
        if self.is_reckless() && self.one_in(3) {
            return Operand::Uninitialised(width);
        }
        let Some(depth) = depth.checked_sub(1) else {
            let variable = self.variable();
            return self.code.resize(variable.into(), width, self.random.bool());
        };
        let first = self.number(width, depth);
        let (constant, other) = (self.constant(width), self.number(width, depth));
        let second = self.pick(&[constant, other]);
        let (op, operands) = match self.random.u32(..12) {
            0 => return constant,
            1 => (
                self.pick(&[Op::Not, Op::SwapBytes, Op::TrailingZeros]),
                vec![first],
            ),
            2 => (Op::Select, vec![self.condition(), first, second]),
            3 | 4 => {
                let shifts = [
                    Op::ShiftLeft,
                    Op::UnsignedShiftRight,
                    Op::SignedShiftRight,
                    Op::RotateLeft,
                ];
                (self.pick(&shifts), vec![first, second])
            }
            5 if self.features.hard_arithmetic => {
                let hard = [
                    Op::Mul,
                    Op::UnsignedDiv,
                    Op::SignedDiv,
                    Op::UnsignedRem,
                    Op::SignedRem,
                ];
                (self.pick(&hard), vec![first, second])
            }
            6 => {
                let unfrozen = self.pick(&[first, Operand::Uninitialised(width)]);
                let from = self.code.compute(Op::Or, &[unfrozen, second]);
                return self.code.define(width, |to| Action::Freeze { to, from });
            }
            _ => (
                self.pick(&[Op::Add, Op::Sub, Op::And, Op::Or, Op::Xor]),
                vec![first, second],
            ),
        };
        self.code.compute(op, &operands)
    }

    /// A number below `limit`, which is a power of two.
    fn small_number(&mut self, limit: u64) -> Operand {
        let any = self.number(64, 0);
        self.code.compute(Op::And, &[any, word(limit - 1)])
    }

    fn condition(&mut self) -> Operand {
        let width = self.pick(&WIDTHS);
        let (first, other) = (self.number(width, 0), self.number(width, 0));
        let constant = self.constant(width);
        let second = self.pick(&[constant, other]);
        match self.random.u32(..6) {
            0 | 1 => self.code.extract(first, self.random.u32(..8), 1),
            _ => {
                let op = self.pick(&[
                    Op::Equal,
                    Op::UnsignedLess,
                    Op::SignedLess,
                    Op::SignedAddOverflows,
                ]);
                self.code.compute(op, &[first, second])
            }
        }
    }

    fn statements(&mut self, depth: u32) {
        for _ in 0..self.random.u32(..5).min(self.statements_left) {
            self.statement(depth + 1);
        }
    }

    fn start_line(&mut self) {
        self.code.set_span(Some(Span {
            file: self.code.function().name.as_str().into(),
            line: self.features.statements - self.statements_left,
            column: 0,
        }));
    }

    fn statement(&mut self, depth: u32) {
        self.statements_left = self.statements_left.saturating_sub(1);
        self.start_line();
        match self.random.u32(..28) {
            0..=2 if depth < 3 => self.choice(depth),
            3 | 4 if depth < 2 => self.repetition(depth),
            5 | 6 if depth < 3 => self.scope(depth),
            7 if self.one_in(2) => self.early_exit(),
            8 => self.call(),
            13 if depth == 0 => self.tangle(),
            14 if self.one_in(3) => self.loop_on_memory(),
            15 => self.walk(),
            16 => self.compare_pointers(),
            9..=12 => {
                let (width, depth) = (self.pick(&WIDTHS), self.random.u32(..3));
                let value = self.number(width, depth);
                self.assign(value);
            }
            _ => self.memory_statement(),
        }
    }
}
