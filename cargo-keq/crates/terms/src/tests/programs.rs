//! Random straight-line programs, with their meaning given by `Op::evaluate` alone.

use fastrand::Rng;
use keq_ir::{Op, Rounding};
use keq_terms::background::Background;
use keq_terms::bits::mask;
use keq_terms::{Model, Reading, Term, Terms};

/// The seeds for a property: `cases` of them, or as many times more as `KEQ_FUZZ_FACTOR` says.
pub fn seeds(cases: u64) -> std::ops::Range<u64> {
    let factor = std::env::var("KEQ_FUZZ_FACTOR").map_or(1, |text| text.parse().expect("a number"));
    0..cases * factor
}

#[derive(Clone, Debug)]
pub enum Step {
    Input,
    Constant(u128),
    Lookup(Vec<u128>, usize),
    Apply(Op, Vec<usize>),
}

/// Steps with their widths. Operands are earlier steps.
#[derive(Clone, Debug, Default)]
pub struct Program(pub Vec<(Step, u32)>);

const COMMON: [Op; 9] = [
    Op::Add,
    Op::Add,
    Op::Sub,
    Op::Mul,
    Op::And,
    Op::And,
    Op::Or,
    Op::Xor,
    Op::Xor,
];
const SHIFTS: [Op; 4] = [
    Op::ShiftLeft,
    Op::UnsignedShiftRight,
    Op::SignedShiftRight,
    Op::RotateLeft,
];
const DIVISIONS: [Op; 4] = [
    Op::UnsignedDiv,
    Op::UnsignedRem,
    Op::SignedDiv,
    Op::SignedRem,
];
const COMPARISONS: [Op; 3] = [Op::Equal, Op::UnsignedLess, Op::SignedLess];
const OVERFLOWS: [Op; 5] = [
    Op::UnsignedAddOverflows,
    Op::SignedAddOverflows,
    Op::SignedSubOverflows,
    Op::UnsignedMulOverflows,
    Op::SignedMulOverflows,
];
const UNARY: [Op; 5] = [
    Op::CountOnes,
    Op::LeadingZeros,
    Op::TrailingZeros,
    Op::SwapBytes,
    Op::ReverseBits,
];

pub fn value(rng: &mut Rng, width: u32) -> u128 {
    let nearby = rng.i128(-2..=1).cast_unsigned();
    let bits = match rng.u8(..7) {
        0 => nearby,
        1 => rng.u128(..12),
        2 => (1u128 << (width - 1)).wrapping_add(nearby),
        3 => (1u128 << rng.u32(..width)).wrapping_add(nearby),
        4 => mask(rng.u32(1..=width)) << rng.u32(..width),
        _ => rng.u128(..),
    };
    bits & mask(width)
}

fn pick<T: Copy>(rng: &mut Rng, options: &[T]) -> T {
    options[rng.usize(..options.len())]
}

impl Program {
    /// About `steps` operations on inputs of these widths, through values of those in `widths`.
    pub fn random(rng: &mut Rng, inputs: &[u32], widths: &[u32], steps: usize) -> Self {
        let mut program = Self(inputs.iter().map(|&width| (Step::Input, width)).collect());
        // Leaving whole kinds of operation out lets the others meet more often.
        let kinds: Vec<u8> = (0..16).filter(|&kind| kind == 0 || rng.bool()).collect();
        for _ in 0..steps {
            let kind = pick(rng, &kinds);
            program.grow(rng, kind, widths);
        }
        program
    }

    pub fn width(&self, step: usize) -> u32 {
        self.0[step].1
    }

    pub fn push(&mut self, step: Step, width: u32) -> usize {
        self.0.push((step, width));
        self.0.len() - 1
    }

    /// Appends `op` and returns its step, or returns the first operand if the widths do not suit.
    pub fn apply(&mut self, op: Op, operands: &[usize]) -> usize {
        let widths: Vec<u32> = operands
            .iter()
            .map(|&operand| self.width(operand))
            .collect();
        op.result_width(&widths).map_or(operands[0], |width| {
            self.push(Step::Apply(op, operands.to_vec()), width)
        })
    }

    fn recent(&self, rng: &mut Rng) -> usize {
        let back = rng.usize(..self.0.len()).min(rng.usize(..self.0.len()));
        self.0.len() - 1 - if rng.bool() { back } else { back % 3 }
    }

    fn resized(&mut self, rng: &mut Rng, step: usize, width: u32) -> usize {
        let op = match self.width(step) {
            from if from == width => return step,
            from if from > width => Op::Extract {
                low: rng.u32(..=from - width) * rng.u32(..2),
                width,
            },
            _ => pick(
                rng,
                &[
                    Op::ZeroExtend(width),
                    Op::ZeroExtend(width),
                    Op::SignExtend(width),
                ],
            ),
        };
        self.apply(op, &[step])
    }

    pub fn operand(&mut self, rng: &mut Rng, width: u32) -> usize {
        if width > 1 && rng.u8(..3) == 0 {
            return self.push(Step::Constant(value(rng, width)), width);
        }
        let fitting = (0..3)
            .map(|_| self.recent(rng))
            .find(|&step| self.width(step) == width);
        let step = fitting.unwrap_or_else(|| self.recent(rng));
        self.resized(rng, step, width)
    }

    fn grow(&mut self, rng: &mut Rng, kind: u8, widths: &[u32]) -> usize {
        let a = self.recent(rng);
        let (width, other) = (self.width(a), pick(rng, widths));
        let mut binary = |rng: &mut Rng, ops: &[Op]| {
            let b = self.operand(rng, width);
            self.apply(
                pick(rng, ops),
                &if rng.u8(..4) == 0 { [b, a] } else { [a, b] },
            )
        };
        match kind {
            0 => binary(rng, &COMMON),
            1 => binary(rng, &[Op::And, Op::Or, Op::Xor]),
            2 => binary(rng, &[Op::Add, Op::Sub, Op::Mul]),
            3 | 4 => binary(rng, &COMPARISONS),
            5 => binary(rng, &DIVISIONS),
            6 => binary(rng, &[&OVERFLOWS[..], &SHIFTS].concat()),
            7 => {
                let amount = self.push(
                    Step::Constant(u128::from(rng.u32(..=width)) & mask(width)),
                    width,
                );
                self.apply(pick(rng, &SHIFTS), &[a, amount])
            }
            8 => self.apply(Op::Not, &[a]),
            9 => self.apply(pick(rng, &UNARY), &[a]),
            10 => self.resized(rng, a, other),
            11 => {
                let low = rng.u32(1..=width);
                let high = self.apply(
                    Op::Extract {
                        low,
                        width: width - low,
                    },
                    &[a],
                );
                let rest = self.apply(Op::Extract { low: 0, width: low }, &[a]);
                let rest = if rng.bool() {
                    rest
                } else {
                    self.operand(rng, low)
                };
                let limit = widths.iter().copied().max().unwrap_or(1);
                if self.width(high) + low <= limit {
                    self.apply(Op::Concat, &[high, rest])
                } else {
                    rest
                }
            }
            12 | 13 => {
                let operands = [
                    self.operand(rng, 1),
                    self.operand(rng, other),
                    self.operand(rng, other),
                ];
                self.apply(Op::Select, &operands)
            }
            14 => {
                let operands = [self.operand(rng, 1), self.operand(rng, 1)];
                let both = self.apply(pick(rng, &[Op::And, Op::Or]), &operands);
                if rng.bool() {
                    both
                } else {
                    self.apply(Op::Not, &[both])
                }
            }
            _ => {
                let values = (0..rng.usize(..20)).map(|_| value(rng, other)).collect();
                self.push(Step::Lookup(values, a), other)
            }
        }
    }

    pub fn random_inputs(&self, rng: &mut Rng) -> Vec<u128> {
        let inputs = self
            .0
            .iter()
            .filter(|(step, _)| matches!(step, Step::Input));
        inputs.map(|&(_, width)| value(rng, width)).collect()
    }

    /// The value of every step.
    pub fn run(&self, inputs: &[u128]) -> Vec<u128> {
        let mut values: Vec<u128> = Vec::new();
        for (step, _) in &self.0 {
            values.push(match step {
                Step::Input => inputs[values.len()],
                Step::Constant(bits) => *bits,
                Step::Lookup(table, index) => {
                    let index = usize::try_from(values[*index]).unwrap_or(usize::MAX);
                    table.get(index).copied().unwrap_or(0)
                }
                Step::Apply(op, operands) => {
                    let operands: Vec<_> = operands
                        .iter()
                        .map(|&step| (values[step], self.width(step)))
                        .collect();
                    op.evaluate(&operands)
                }
            });
        }
        values
    }

    /// The term for every step.
    pub fn build(&self, terms: &Terms) -> Vec<Term> {
        let mut built: Vec<Term> = Vec::new();
        for (step, width) in &self.0 {
            built.push(match step {
                Step::Input => {
                    terms.variable(&format!("x{}", built.len()), *width, Reading::Unsigned)
                }
                Step::Constant(bits) => terms.constant(*bits, *width),
                Step::Lookup(table, index) => {
                    terms.lookup(terms.table(table, *width), built[*index])
                }
                Step::Apply(op, operands) => terms.apply(
                    *op,
                    &operands.iter().map(|&step| built[step]).collect::<Vec<_>>(),
                ),
            });
        }
        built
    }
}

/// The model in which the first terms, which are variables, have these values.
pub fn model(terms: &Terms, variables: &[Term], values: &[u128]) -> Model {
    let values: Vec<_> = variables
        .iter()
        .copied()
        .zip(values.iter().copied())
        .collect();
    Model::new(Background::Uniform(0)).with_leaves(&terms.store.borrow(), &values)
}

/// Every float operator, with the widths of its operands.
pub fn float_operators() -> Vec<(Op, Vec<u32>)> {
    let mut operators = Vec::new();
    for (width, other) in [(32, 64), (64, 32)] {
        let binary = [
            Op::FloatAdd,
            Op::FloatSub,
            Op::FloatMul,
            Op::FloatDiv,
            Op::FloatEqual,
            Op::FloatLess,
        ];
        operators.extend(binary.map(|op| (op, vec![width; 2])));
        operators.push((Op::FloatMulAdd, vec![width; 3]));
        let roundings = [
            Rounding::Down,
            Rounding::Up,
            Rounding::TowardZero,
            Rounding::NearestAway,
            Rounding::NearestEven,
        ];
        operators.extend(roundings.map(|rounding| (Op::FloatRound(rounding), vec![width])));
        operators.extend([Op::FloatSqrt, Op::FloatToFloat(other)].map(|op| (op, vec![width])));
        for integer in [8, 32, 64, 128] {
            operators.extend(
                [Op::FloatToSigned(integer), Op::FloatToUnsigned(integer)]
                    .map(|op| (op, vec![width])),
            );
            operators.extend(
                [Op::SignedToFloat(width), Op::UnsignedToFloat(width)]
                    .map(|op| (op, vec![integer])),
            );
        }
    }
    operators
}
