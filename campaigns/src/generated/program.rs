//! Random integer programs.

use fastrand::Rng;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Int {
    pub is_signed: bool,
    pub bits: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operator {
    Add,
    Subtract,
    Multiply,
    And,
    Or,
    Xor,
    ShiftLeft,
    ShiftRight,
    Rotate,
    Min,
    Max,
    SaturatingAdd,
    // These can be undefined in C, and panic in Rust.
    Divide,
    Remainder,
    PlainAdd,
    PlainMultiply,
}

pub const OPERATORS: [Operator; 16] = {
    use Operator as O;
    [
        O::Add,
        O::Subtract,
        O::Multiply,
        O::And,
        O::Or,
        O::Xor,
        O::ShiftLeft,
        O::ShiftRight,
        O::Rotate,
        O::Min,
        O::Max,
        O::SaturatingAdd,
        O::Divide,
        O::Remainder,
        O::PlainAdd,
        O::PlainMultiply,
    ]
};
/// Those that are defined everywhere.
const TOTAL_OPERATORS: &[Operator] = OPERATORS.split_at(12).0;
pub const COMPARISONS: [&str; 6] = ["<", "<=", ">", ">=", "==", "!="];

/// Its value is converted to whichever type its place calls for.
#[derive(Clone, Debug)]
pub enum Expression {
    Variable(usize),
    Constant(i64),
    /// Goes through this type.
    Cast(Int, Box<Self>),
    Binary(Operator, Int, Box<[Self; 2]>),
    Select(Box<Test>, Box<[Self; 2]>),
    CountOnes(Int, Box<Self>),
    /// The entry at the low four bits.
    Table([u8; 16], Box<Self>),
}

#[derive(Clone, Debug)]
pub struct Test {
    pub comparison: &'static str,
    pub ty: Int,
    pub operands: [Expression; 2],
}

#[derive(Clone, Debug)]
pub enum Statement {
    Assign(usize, Expression),
    If(Test, Box<Self>),
    /// As often as the expression's low three bits say.
    Repeat(Expression, Box<Self>),
    Return(Expression),
    Nothing,
}

#[derive(Clone, Debug)]
pub struct Program {
    /// The parameters, and then the locals, which start at zero.
    pub variables: Vec<Int>,
    pub parameters: usize,
    /// The last one returns.
    pub statements: Vec<Statement>,
    operators: &'static [Operator],
}

fn int(random: &mut Rng) -> Int {
    Int {
        is_signed: random.bool(),
        bits: 8 << random.u32(..4),
    }
}

pub fn one_of<T: Copy>(items: &[T], random: &mut Rng) -> T {
    items[random.usize(..items.len())]
}

impl Program {
    /// One whose parameters have 16 bits in all.
    pub fn small(random: &mut Rng) -> Self {
        let parameters = random.usize(1..=2);
        let bits = if parameters == 1 { 16 } else { 8 };
        let mut variables = Vec::from_iter((0..parameters).map(|_| Int {
            bits,
            ..int(random)
        }));
        variables.extend((0..2).map(|_| int(random)));
        let mut program = Self {
            variables,
            parameters,
            statements: Vec::new(),
            operators: &OPERATORS,
        };
        for local in parameters..program.variables.len() {
            let value = program.expression(2, local, random);
            program.statements.push(Statement::Assign(local, value));
        }
        for _ in 0..random.usize(..3) {
            program.statements.push(program.statement(2, random));
        }
        let first = program.expression(1, program.variables.len(), random);
        program.return_with(first, parameters);
        program
    }

    /// One iteration of a loop, and then the loop's result. `v0` is a parameter of 32 bits, `v1` an
    /// element that is read and written, and the others are carried along.
    pub fn iteration(random: &mut Rng) -> Self {
        let unsigned = |bits| Int {
            is_signed: false,
            bits,
        };
        let (element, carried, all) = (1, 2, 4);
        let element_type = unsigned(8 << random.u32(..3));
        let mut program = Self {
            variables: vec![unsigned(32), element_type, int(random), int(random)],
            parameters: 1,
            statements: Vec::new(),
            // Over hundreds of iterations, the others would nearly always fail.
            operators: TOTAL_OPERATORS,
        };
        let update = |variable: usize, random: &mut Rng| {
            let operator = one_of(&[Operator::Add, Operator::Xor], random);
            let change = program.expression(1, all, random);
            let operands = [Expression::Variable(variable), change].into();
            let value = Expression::Binary(operator, program.variables[variable], operands);
            Statement::Assign(variable, value)
        };
        let mut statements = vec![program.statement(1, random), update(carried, random)];
        // A long chain is easy while both sides agree on it, and is handled unlike a short one.
        for _ in 0..one_of(&[0, 0, 48], random) {
            let (own, ty) = (|| Expression::Variable(carried), program.variables[carried]);
            let binary = |operator, operands| Expression::Binary(operator, ty, Box::new(operands));
            let amount = Expression::Constant(random.i64(1..8));
            let mixed = binary(
                Operator::Xor,
                [own(), binary(Operator::ShiftRight, [own(), amount])],
            );
            let sum = binary(Operator::Add, [mixed, Expression::Variable(element)]);
            statements.push(Statement::Assign(carried, sum));
        }
        statements.push(update(element, random));
        program.statements = statements;
        program.return_with(Expression::Variable(0), carried);
        program
    }

    /// Returns `value` mixed with the variables from `first` on, so that each of them matters.
    fn return_with(&mut self, value: Expression, first: usize) {
        let mix = |mixed, variable| {
            let operands = Box::new([mixed, Expression::Variable(variable)]);
            Expression::Binary(Operator::Xor, self.variables[variable], operands)
        };
        let result = (first..self.variables.len()).fold(value, mix);
        self.statements.push(Statement::Return(result));
    }

    fn statement(&self, depth: u32, random: &mut Rng) -> Statement {
        let all = self.variables.len();
        match random.u8(..if depth == 0 { 3 } else { 8 }) {
            0..3 => Statement::Assign(random.usize(..all), self.expression(2, all, random)),
            3..5 => Statement::If(
                self.test(1, all, random),
                self.statement(depth - 1, random).into(),
            ),
            5 => {
                let result = Statement::Return(self.expression(1, all, random));
                Statement::If(self.test(1, all, random), result.into())
            }
            _ => Statement::Repeat(
                self.expression(0, all, random),
                self.statement(0, random).into(),
            ),
        }
    }

    fn test(&self, depth: u32, variables: usize, random: &mut Rng) -> Test {
        Test {
            comparison: one_of(&COMPARISONS, random),
            ty: int(random),
            operands: [depth, 0].map(|depth| self.expression(depth, variables, random)),
        }
    }

    /// One over the first so many variables.
    fn expression(&self, depth: u32, variables: usize, random: &mut Rng) -> Expression {
        let inner = |random: &mut Rng| self.expression(depth - 1, variables, random);
        match random.u8(if depth == 0 { 0..3 } else { 1..14 }) {
            0 => Expression::Constant(match random.u8(..3) {
                0 => random.i64(1..12),
                1 => (1 << random.u32(..33)) - random.i64(0..2),
                _ => random.i64(..) >> random.u32(..60),
            }),
            1..3 => Expression::Variable(random.usize(..variables)),
            3 => Expression::Cast(int(random), inner(random).into()),
            4 => {
                let test = self.test(depth - 1, variables, random);
                Expression::Select(test.into(), [inner(random), inner(random)].into())
            }
            5 if random.bool() => Expression::CountOnes(int(random), inner(random).into()),
            5 => Expression::Table([(); 16].map(|()| random.u8(..)), inner(random).into()),
            _ => {
                let operands = [inner(random), inner(random)];
                Expression::Binary(one_of(self.operators, random), int(random), operands.into())
            }
        }
    }
}
