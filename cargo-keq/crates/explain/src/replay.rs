//! What the caller provides for counterexamples to be run.

use keq_claim::Role;
use keq_ir::{Execution, Image};

/// Runs the natively compiled sides.
pub trait Replay {
    /// Runs one side on `image`. With `expect_undefined`, a sanitizer should watch for that fault.
    /// The error says why the side could not be built or started.
    fn run(
        &mut self,
        role: Role,
        image: &Image,
        expect_undefined: Option<keq_ir::Fault>,
    ) -> Result<Execution, String>;

    /// Has further runs of this side show what an optimiser puts in place of library calls.
    fn optimise(&mut self, _role: Role) {}

    /// Whether a call to this external function is an effect, and any answer to it a possible one.
    fn may_answer_for(&self, _symbol: &str) -> bool {
        true
    }
}
