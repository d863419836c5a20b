//! What each kind of step is charged.

use crate::Work;

/// A kind of step. Its weight is about the nanoseconds that one takes in a release build, with all
/// that goes with it and is not counted apart. `docs/limits.md` says how they were measured.
#[derive(Clone, Copy, Debug)]
pub struct Cost(u64);

impl Cost {
    /// An instruction of a function that is made ready to run.
    pub const PREPARATION: Self = Self(2200);
    /// An instruction that the explorer runs.
    pub const INSTRUCTION: Self = Self(70);
    /// An object or a register of a path that waits, and is then merged.
    pub const OBJECT: Self = Self(70);
    /// A value in memory that is copied or compared.
    pub const CHUNK: Self = Self(15);
    /// Starting the interpreter.
    pub const RUN: Self = Self(20_000);
    /// An instruction that the interpreter runs.
    pub const STEP: Self = Self(40);
    /// A number among the symbolic inputs, which is named and put in its place.
    pub const SCALAR: Self = Self(400);
    /// A byte of a run's inputs.
    pub const BYTE: Self = Self(3);
    /// A constant term that is looked up.
    pub const CONSTANT: Self = Self(28);
    /// An operator that is applied to terms.
    pub const APPLICATION: Self = Self(120);
    /// A new term.
    pub const TERM: Self = Self(1200);
    /// A part of a sum or of a bitwise polynomial that is collected.
    pub const SUMMAND: Self = Self(10);
    /// A node of a conjunction that is searched for a conjunct.
    pub const CONJUNCT: Self = Self(5);
    /// A term that a walk reaches.
    pub const VISIT: Self = Self(60);
    /// A term whose bounds are worked out for a goal.
    pub const BOUND: Self = Self(210);
    /// A term that a model evaluates and remembers.
    pub const EVALUATION: Self = Self(95);
    /// A term that is evaluated on a sample.
    pub const SAMPLE: Self = Self(40);
    /// An input of a model that is copied.
    pub const INPUT: Self = Self(20);
    /// A query.
    pub const QUERY: Self = Self(3000);
    /// A monomial of integer arithmetic.
    pub const MONOMIAL: Self = Self(280);
    /// A term that is read as a linear form.
    pub const FORM: Self = Self(600);
    /// An entry of a simplex tableau.
    pub const ENTRY: Self = Self(3);
    /// A clause or a term that the search over linear forms looks at.
    pub const WATCH: Self = Self(15);
    /// A bit of a term that becomes a circuit.
    pub const BIT: Self = Self(12);
    /// A gate that is built.
    pub const GATE: Self = Self(75);
    /// A gate that is looked at.
    pub const SCAN: Self = Self(5);
    /// A gate that is evaluated on samples for a sweep.
    pub const SIGNATURE: Self = Self(150);
    /// A gate that is looked at to prove two others equal.
    pub const WINDOW: Self = Self(70);
    /// A gate that is evaluated on a block of inputs.
    pub const BLOCK: Self = Self(12);
    /// An operation on a node of a decision diagram.
    pub const DIAGRAM: Self = Self(55);
    /// Starting CaDiCaL.
    pub const SAT: Self = Self(50_000);
    /// A gate that is given to CaDiCaL.
    pub const CLAUSES: Self = Self(1000);
    /// A conflict of CaDiCaL, for each unit in the square root of its gates.
    pub const CONFLICT: Self = Self(220);
    /// A literal that it learns, for each such unit.
    pub const LITERAL: Self = Self(20);
    /// Ten decisions of CaDiCaL, or as many steps of its simplifier.
    pub const POLL: Self = Self(1500);
    /// Starting Z3.
    pub const Z3: Self = Self(5_000_000);
    /// A script that is given to Z3.
    pub const SCRIPT: Self = Self(1_000_000);
    /// A byte of such a script.
    pub const TEXT: Self = Self(300);
    /// A unit of Z3's `rlimit` on bit-vectors.
    pub const Z3_BITS: Self = Self(200);
    /// The same on floats.
    pub const Z3_FLOATS: Self = Self(1000);
    /// The same in linear arithmetic.
    pub const Z3_LINEAR: Self = Self(160);
    /// The same on products of unknowns.
    pub const Z3_NONLINEAR: Self = Self(2000);
    /// A nanosecond of a solver that the user names, whose work we cannot count.
    pub const NANOSECOND: Self = Self(1);

    /// The work in `count` such steps.
    #[inline]
    pub fn times(self, count: usize) -> Work {
        Work(self.0.saturating_mul(count as u64))
    }
}
