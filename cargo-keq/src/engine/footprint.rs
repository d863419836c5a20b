//! The code that a pair's two sides can reach, by which a baseline sees what an edit has moved.

use std::collections::{BTreeMap, BTreeSet, HashSet, VecDeque};

use keq_claim::{Pair, Subject};
use keq_ir::{Action, Definition, Operand, Symbol};
use serde::{Deserialize, Serialize};

use super::Turn;

/// A library's functions are read only for the user's that they call back, and only so many.
const MOST_LIBRARY_FUNCTIONS: usize = 200;
const MOST_SYMBOLS: usize = 5000;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Footprint {
    /// See [`Subject::digests`].
    pub reference: Vec<String>,
    /// The candidate's lines, by their files. Lines show a function even where it is inlined.
    pub candidate: BTreeMap<String, BTreeSet<u32>>,
}

impl Footprint {
    pub fn of(pair: &Pair, turn: Turn) -> Self {
        Self {
            reference: keq_explain::digests(pair.reference),
            candidate: match turn {
                // Which route reads the second profile depends on its `timeout`.
                Turn::Second => BTreeMap::new(),
                Turn::Only | Turn::First | Turn::Native => lines(pair.candidate),
            },
        }
    }
}

fn lines(Subject { side, program }: Subject) -> BTreeMap<String, BTreeSet<u32>> {
    let entry = program.find_function(&side.call.entry);
    let mut pending = VecDeque::from_iter(entry.map(Symbol::Function));
    let (mut met, mut libraries, mut spans) = (HashSet::new(), 0, HashSet::new());
    while let Some(symbol) = pending.pop_front().filter(|_| met.len() < MOST_SYMBOLS) {
        match symbol {
            _ if !met.insert(symbol) => {}
            Symbol::Global(id) => {
                if let Ok(global) = program.global(id) {
                    pending.extend(global.contents.pointers.iter().map(|it| it.target));
                }
            }
            Symbol::Function(id) => {
                let Ok(Definition::Body(function)) = program.function(id) else {
                    continue;
                };
                libraries += usize::from(function.is_library);
                if function.is_library && libraries > MOST_LIBRARY_FUNCTIONS {
                    continue;
                }
                spans.extend(function.span.clone());
                for block in &function.blocks {
                    spans.extend(block.instructions.iter().filter_map(|it| it.span.clone()));
                    spans.extend(block.span.clone());
                }
                let operands = function.actions().flat_map(Action::operands);
                pending.extend(operands.filter_map(|operand| match operand {
                    Operand::Function(id) => Some(Symbol::Function(id)),
                    Operand::Global(id, _) => Some(Symbol::Global(id)),
                    _ => None,
                }));
            }
        }
    }
    let mut lines = BTreeMap::<_, BTreeSet<_>>::new();
    for span in spans {
        (lines.entry(span.file.to_string()).or_default()).insert(span.line);
    }
    lines
}
