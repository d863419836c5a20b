//! What a program does after it panics.
//!
//! A path ends at its panic, which then agrees with an abort. That is right unless the code that
//! still runs can be seen from outside: a destructor, or the program's own panic handler.

use keq_explore::{End, Path};
use keq_ir::{Action, Definition, Function, Operand, Program, Stop, Terminator, Unsupported};
use keq_terms::Term;
use rustc_hash::FxHashSet;

use crate::Role;
use crate::both::Both;
use crate::context::Context;
use crate::run::Outcome;

/// `abort` and `exit` unwind nothing.
fn may_panic(path: &Path) -> bool {
    matches!(&path.end, End::Stopped(Stop::Abort(how)) if how.hazard != keq_ir::Hazard::Abort)
}

/// Something that these functions or their callees may do, and that may be seen from outside.
fn visible_effect(program: &dyn Program, functions: &[Operand]) -> Option<String> {
    let (mut pending, mut met) = (functions.to_vec(), FxHashSet::default());
    while let Some(callee) = pending.pop() {
        let Operand::Function(id) = callee else {
            return Some("call through a pointer".into());
        };
        if !met.insert(id) {
            continue;
        }
        let function = match program.function(id) {
            Ok(Definition::Body(function)) => function,
            Ok(Definition::External(external)) => {
                return Some(format!("call `{}`", external.symbol));
            }
            Err(Unsupported(what)) => return Some(format!("reach {what}")),
        };
        for block in &function.blocks {
            if let Terminator::Stop(Stop::Unsupported(what)) = &block.terminator {
                return Some(format!("reach {what}"));
            }
        }
        pending.extend(&function.cleanups);
        pending.extend(function.actions().filter_map(|action| match action {
            Action::Call { callee, .. } => Some(*callee),
            _ => None,
        }));
    }
    None
}

impl Context<'_> {
    /// When, and why, two outcomes that end alike may yet be told apart by what follows a panic.
    pub(crate) fn doubts_of_unwinding(&self, outcomes: Both<&Outcome>) -> Vec<(Term, String)> {
        let mut doubts = Vec::new();
        let is_one_program = self.sides.reference.language == self.sides.candidate.language;
        for role in [Role::Reference, Role::Candidate] {
            let (program, title) = (self.world.program(role.program()), self.title(role));
            let (mut last, mut effect): (&[Operand], _) = (&[], None);
            for path in outcomes[role].paths.iter().filter(|path| may_panic(path)) {
                if path.cleanups != last {
                    (last, effect) = (&path.cleanups, visible_effect(program, &path.cleanups));
                }
                let why = match &effect {
                    Some(effect) => format!("a destructor that may {effect}"),
                    None if !is_one_program
                        && program.find_function(Function::PANIC_HANDLER).is_some() =>
                    {
                        "its own panic handler".into()
                    }
                    None => continue,
                };
                doubts.push((
                    path.condition,
                    format!("{title} panics, and then runs {why}"),
                ));
            }
        }
        doubts
    }
}
