//! Whether something has been set on every path to each of its uses.

use crate::{BlockId, Function};

/// How many block visits all questions about a function may take, for each block and instruction.
const VISITS_PER_ITEM: usize = 64;

/// What an instruction does to a register's value or to a slot's lifetime.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Event {
    Use,
    Set,
    Clear,
}

/// The events of one register or slot, in the order of the function's blocks and instructions.
pub type Events = Vec<(BlockId, Event)>;

pub struct Flow {
    predecessors: Vec<Vec<BlockId>>,
    /// Counts questions. The two lists below hold only for the question that they name.
    question: usize,
    /// Whether the block's last `Set` or `Clear` is a `Set`.
    ends_set: Vec<(usize, bool)>,
    visited: Vec<usize>,
    visits_left: usize,
}

impl Flow {
    pub fn new(function: &Function) -> Self {
        let count = function.blocks.len();
        let mut predecessors = vec![Vec::new(); count];
        let mut items = count;
        for (id, block) in function.blocks.iter().enumerate() {
            items += block.instructions.len();
            for successor in block.terminator.successors() {
                predecessors[successor.0].push(BlockId(id));
            }
        }
        Self {
            predecessors,
            question: 0,
            ends_set: vec![(0, false); count],
            visited: vec![0; count],
            visits_left: items * VISITS_PER_ITEM,
        }
    }

    /// Whether no use can be reached from a `Clear`, or from the start unless `starts_set`, without
    /// passing a `Set`. Once the budget is spent, the answer is a safe no.
    pub fn is_set_at_every_use(&mut self, events: &Events, starts_set: bool) -> bool {
        let set_first = starts_set || events.first() == Some(&(BlockId(0), Event::Set));
        if set_first && events.iter().all(|&(_, event)| event != Event::Clear) {
            return true;
        }
        self.question += 1;
        let mut needed_on_entry = Vec::new();
        for &(block, event) in events {
            match (event, self.state_at_end(block)) {
                (Event::Use, Some(true)) => {}
                (Event::Use, Some(false)) => return false,
                (Event::Use, None) => needed_on_entry.push(block),
                _ => self.ends_set[block.0] = (self.question, event == Event::Set),
            }
        }
        while let Some(block) = needed_on_entry.pop() {
            if std::mem::replace(&mut self.visited[block.0], self.question) == self.question {
                continue;
            }
            let predecessors = &self.predecessors[block.0];
            self.visits_left = self.visits_left.saturating_sub(predecessors.len());
            if self.visits_left == 0 || (block == BlockId(0) && !starts_set) {
                return false;
            }
            for &predecessor in predecessors {
                match self.state_at_end(predecessor) {
                    Some(true) => {}
                    Some(false) => return false,
                    None => needed_on_entry.push(predecessor),
                }
            }
        }
        true
    }

    fn state_at_end(&self, block: BlockId) -> Option<bool> {
        let (question, is_set) = self.ends_set[block.0];
        (question == self.question).then_some(is_set)
    }
}
