//! Small pairs in the IR, and the plain way to prove one.

use std::sync::Arc;

use keq_budget::{Budget, Work};
use keq_claim::{Options, Pair, Refusal, Subject, Turn};
use keq_explore::Limits;
use keq_ir::{
    Expression, Extent, FunctionBuilder, ListedProgram, Op, Operand, Parameter, PointerType, Reach,
    Side, Terminator, Type, TypeKind,
};
use keq_solver::Session;

use crate::{Attempt, Goal, Kernel, Theorem};

pub const WIDTH: u32 = 32;

/// Gives a function's result from the address of its argument.
pub type Body<'b> = &'b dyn Fn(&mut FunctionBuilder, Operand) -> Operand;

pub fn number(value: u128) -> Operand {
    Operand::constant(value, WIDTH)
}

pub fn integer(size: u64, signed: bool) -> Arc<Type> {
    Arc::new(Type {
        declaration: Default::default(),
        name: "an integer".into(),
        size,
        align: size,
        kind: TypeKind::Integer { signed },
    })
}

/// A pointer to bytes: a slice, or without an extent a raw one.
pub fn pointer(extent: Extent) -> Arc<Type> {
    let kind = TypeKind::Pointer(PointerType {
        target: integer(1, false),
        extent,
        writable: true,
        optional: false,
        is_non_null: false,
        owns_cells: false,
        is_restrict: true,
        owned: false,
        address_at: 0,
    });
    Arc::new(Type {
        declaration: Default::default(),
        name: "a pointer".into(),
        size: if extent == Extent::Unknown { 8 } else { 16 },
        align: 8,
        kind,
    })
}

/// One that takes `x`, and gives a `u32`.
pub fn side(ty: Arc<Type>, reach: Option<Reach>) -> Side {
    Side {
        language: "IR".into(),
        name: "f".into(),
        signature: "f(x)".into(),
        span: None,
        parameters: vec![Parameter {
            name: "x".into(),
            ty,
            reach,
        }],
        call: Expression {
            entry: "entry".into(),
            text: "f(x)".into(),
            ty: integer(4, false),
        },
        precondition: None,
        result_map: None,
        forwarded_arguments: None,
        outputs: keq_ir::Outputs::default(),
        callers: keq_ir::Callers::default(),
        globals: Vec::new(),
    }
}

/// `program` with an entry.
pub fn with_entry(mut program: ListedProgram, body: Body) -> ListedProgram {
    let mut code = FunctionBuilder::new("entry");
    let [arguments, result] = [(); 2].map(|()| code.parameter(64, None));
    let argument = code.load(arguments.into(), 64, 8);
    let value = body(&mut code, argument);
    code.store(result.into(), value, 4);
    code.terminate(Terminator::Return(Vec::new()));
    program.add_function(code.finish());
    program
}

/// 1 if the 64 bits at this offset of the argument are `value`, and else 0.
pub fn is_word(offset: u64, value: u128) -> impl Fn(&mut FunctionBuilder, Operand) -> Operand {
    move |code, argument| {
        let address = code.offset_by(argument, offset);
        let word = code.load(address, 64, 8);
        let is_it = code.compute(Op::Equal, &[word, Operand::constant(value, 64)]);
        code.resize(is_it, WIDTH, false)
    }
}

pub fn zero(_: &mut FunctionBuilder, _: Operand) -> Operand {
    number(0)
}

/// `for (i = 0; i != n; i += stride) each(i);`, where `argument` points to `n`.
pub fn counting(
    code: &mut FunctionBuilder,
    argument: Operand,
    stride: u128,
    each: &dyn Fn(&mut FunctionBuilder, Operand),
) {
    let [index, limit] = ["i", "n"].map(|name| code.named_register(WIDTH, Some(name.into())));
    let given = code.load(argument, WIDTH, 4);
    code.copy(limit, given);
    code.copy(index, number(0));
    let [head, body, exit] = [(); 3].map(|()| code.block());
    code.jump(head);
    code.switch_to(head);
    let is_done = code.compute(Op::Equal, &[index.into(), limit.into()]);
    code.branch(is_done, exit, body);
    code.switch_to(body);
    each(code, index.into());
    let next = code.compute(Op::Add, &[index.into(), number(stride)]);
    code.copy(index, next);
    code.jump(head);
    code.switch_to(exit);
}

/// How many obligations `work` leaves in the trace.
pub fn filed(goal: &Goal, work: impl FnOnce()) -> usize {
    let journal = &goal.context().journal;
    let mark = journal.mark();
    work();
    journal.rewind(mark).len()
}

pub fn turn() -> Turn {
    Turn::whole(Budget::new(Work::seconds(600)))
}

pub struct Fixture {
    pub sides: [Side; 2],
    pub programs: [ListedProgram; 2],
    pub options: Options,
}

impl Fixture {
    /// Two functions of an argument of this type.
    pub fn new(ty: &Arc<Type>, bodies: [Body; 2]) -> Self {
        Self {
            sides: [(); 2].map(|()| side(ty.clone(), None)),
            programs: bodies.map(|body| with_entry(ListedProgram::default(), body)),
            options: Options::default(),
        }
    }

    pub fn pair(&self) -> Pair<'_> {
        let [reference, candidate] = [0, 1].map(|at| Subject {
            side: &self.sides[at],
            program: &self.programs[at],
        });
        Pair {
            reference,
            candidate,
            options: self.options.clone(),
        }
    }

    pub fn with_kernel<T>(&self, work: impl FnOnce(&Kernel) -> T) -> T {
        work(&Kernel::new(&self.pair(), &Session::default()))
    }

    /// Does `work` on the pair, without lemmas.
    pub fn attempt<T>(&self, work: impl FnOnce(&Attempt, &Goal) -> T) -> T {
        self.with_kernel(|kernel| inlined(kernel, work))
    }
}

pub fn inlined<T>(kernel: &Kernel, work: impl FnOnce(&Attempt, &Goal) -> T) -> T {
    let done = kernel.attempt(None, &[], &turn(), |it| work(it, it.goal().unwrap()));
    done.unwrap()
}

/// Runs both sides, and asks every question.
pub fn by_running(goal: &Goal) -> Option<Theorem> {
    goal.check_domains().unwrap();
    let mut run = goal.run(&Limits::unrolling(8, 3)).unwrap();
    while run.answer(|_| true, turn().budget).is_some() {}
    run.find_input();
    run.agree()
}

/// [`by_running`], in every arrangement.
pub fn for_every_call(goal: &Goal) -> Option<Theorem> {
    let each = |_: &_, own: Result<Goal, _>| Ok::<_, Refusal>(by_running(&own?));
    goal.cover_calls(by_running(goal)?, each).unwrap()
}
