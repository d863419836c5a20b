//! Which blocks paths have entered, and on which inputs.

use std::collections::BTreeMap;
use std::rc::Rc;

use keq_ir::BlockId;
use keq_terms::Term;

use crate::{Code, ProgramId, State, World};

/// A block that is entered under more conditions than this is taken to be reached.
const MOST_CONDITIONS: usize = 64;

/// How the paths so far have gone through one function.
#[derive(Clone)]
pub struct Visits {
    /// The function.
    pub code: Rc<Code>,
    /// For each block, the conditions of the paths that entered it; `None` if there are many.
    pub blocks: Vec<Option<Vec<Term>>>,
}

/// The visits to one program's own functions.
#[derive(Default)]
pub(crate) struct Log(BTreeMap<(ProgramId, usize), Visits>);

impl World<'_> {
    /// Notes that the state runs its block, whether or not any input takes its path.
    pub(crate) fn note_visit(&self, state: &State) {
        let (code, BlockId(block)) = (&state.frame.code, state.frame.block);
        if code.function.is_library || state.frame.index > 0 {
            return;
        }
        let mut log = self.visits.borrow_mut();
        let visits = (log.0.entry((state.program, code.number))).or_insert_with(|| Visits {
            code: Rc::clone(code),
            blocks: vec![Some(Vec::new()); code.function.blocks.len()],
        });
        if let Some(conditions) = &mut visits.blocks[block] {
            let condition = state.condition.whole();
            match conditions.contains(&condition) {
                true => {}
                false if conditions.len() < MOST_CONDITIONS => conditions.push(condition),
                false => visits.blocks[block] = None,
            }
        }
    }

    /// The functions of `program` that paths have entered, but for those of libraries.
    pub fn visits(&self, program: ProgramId) -> Vec<Visits> {
        let log = self.visits.borrow();
        let own = log.0.range((program, 0)..=(program, usize::MAX));
        own.map(|(_, visits)| visits.clone()).collect()
    }
}
