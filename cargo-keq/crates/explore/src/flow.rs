//! The shape of a function's control flow: its loops, and an order in which to visit its blocks.

use std::cell::OnceCell;
use std::rc::Rc;

use keq_ir::{Action, BlockId, Function, FunctionId, Span, Terminator};

use crate::liveness::Liveness;

/// A function and what is known of its blocks.
pub struct Code {
    /// Its name in its program.
    pub id: FunctionId,
    /// Its place among the functions of its world. The order of ids depends on the pairs that a front
    /// end has served before, so nothing may go by that.
    pub(crate) number: usize,
    /// With its slots promoted to registers where that is possible.
    pub function: Rc<Function>,
    pub(crate) blocks: Vec<BlockFlow>,
    liveness: OnceCell<Liveness>,
}

#[derive(Clone, Default)]
pub(crate) struct BlockFlow {
    /// Every edge goes to a higher rank, or to the header of a loop that it is in. A loop's blocks
    /// have consecutive ranks, the header's first.
    pub rank: usize,
    /// The headers of the loops that it is in, outermost first.
    pub loops: Vec<BlockId>,
    pub predecessors: Vec<BlockId>,
    /// Some path from it returns or loops.
    pub can_go_on: bool,
    /// From it the function returns with no further branch or call.
    pub is_epilogue: bool,
    steering: OnceCell<Vec<bool>>,
}

impl Code {
    pub(crate) fn new(id: FunctionId, number: usize, function: Function) -> Self {
        let successors: Vec<_> = function
            .blocks
            .iter()
            .map(|block| block.terminator.successors())
            .collect();
        let mut ranking = Ranking {
            successors: &successors,
            blocks: vec![BlockFlow::default(); successors.len()],
            order: Vec::new(),
            marks: vec![0; successors.len()],
            last_mark: 0,
        };
        let reachable = ranking.reverse_postorder(&[BlockId(0)], 0);
        for &block in &reachable {
            for successor in &successors[block.0] {
                ranking.blocks[successor.0].predecessors.push(block);
            }
        }
        ranking.rank(&reachable, &[]);
        let Ranking {
            mut blocks, order, ..
        } = ranking;
        for &id in order.iter().rev() {
            let block = &function.blocks[id.0];
            let returns = matches!(block.terminator, Terminator::Return(_));
            let is_in_loop = !blocks[id.0].loops.is_empty();
            blocks[id.0].can_go_on = returns
                || is_in_loop
                || successors[id.0].iter().any(|next| blocks[next.0].can_go_on);
            let leads_out = returns
                || matches!(block.terminator, Terminator::Jump(next) if blocks[next.0].is_epilogue);
            blocks[id.0].is_epilogue = leads_out && !is_in_loop && !has_call(&function, id, 0);
        }
        Self {
            id,
            number,
            function: Rc::new(function),
            blocks,
            liveness: OnceCell::new(),
        }
    }

    pub(crate) fn liveness(&self) -> &Liveness {
        self.liveness
            .get_or_init(|| Liveness::new(&self.function, &self.blocks))
    }

    /// See [`crate::cycles::steering`].
    pub(crate) fn steering(&self, header: BlockId) -> &[bool] {
        (self.blocks[header.0].steering).get_or_init(|| crate::cycles::steering(self, header))
    }

    pub(crate) fn is_header(&self, block: BlockId) -> bool {
        self.blocks[block.0].loops.last() == Some(&block)
    }

    /// Whether the function returns from this instruction on with no further branch or call.
    pub(crate) fn is_epilogue_from(&self, block: BlockId, index: usize) -> bool {
        !has_call(&self.function, block, index)
            && match self.function.blocks[block.0].terminator {
                Terminator::Return(_) => true,
                Terminator::Jump(next) => self.blocks[next.0].is_epilogue,
                Terminator::Switch { .. } | Terminator::Stop(_) => false,
            }
    }

    /// The first known place at or after this instruction of the block.
    pub(crate) fn span_from(&self, block: BlockId, index: usize) -> Option<&Span> {
        let block = &self.function.blocks[block.0];
        let spans = block
            .instructions
            .iter()
            .skip(index)
            .map(|instruction| &instruction.span);
        spans.chain([&block.span]).flatten().next()
    }
}

fn has_call(function: &Function, block: BlockId, from: usize) -> bool {
    let mut rest = function.blocks[block.0].instructions.iter().skip(from);
    rest.any(|instruction| matches!(instruction.action, Action::Call { .. }))
}

/// Finds loops as strongly connected components, so that `goto` into a loop needs no special case.
struct Ranking<'f> {
    successors: &'f [Vec<BlockId>],
    blocks: Vec<BlockFlow>,
    order: Vec<BlockId>,
    /// A search visits the blocks with one mark, and gives them another.
    marks: Vec<usize>,
    last_mark: usize,
}

impl Ranking<'_> {
    fn new_mark(&mut self) -> usize {
        self.last_mark += 1;
        self.last_mark
    }

    /// Visits the blocks marked `wanted`, and leaves them with the newest mark.
    fn reverse_postorder(&mut self, roots: &[BlockId], wanted: usize) -> Vec<BlockId> {
        let seen = self.new_mark();
        let mut finished = Vec::new();
        for &root in roots {
            if self.marks[root.0] != wanted {
                continue;
            }
            self.marks[root.0] = seen;
            let mut stack = vec![(root, self.successors[root.0].iter().rev())];
            while let Some((block, rest)) = stack.last_mut() {
                match rest.find(|next| self.marks[next.0] == wanted) {
                    Some(&next) => {
                        self.marks[next.0] = seen;
                        stack.push((next, self.successors[next.0].iter().rev()));
                    }
                    None => {
                        finished.push(*block);
                        stack.pop();
                    }
                }
            }
        }
        finished.reverse();
        finished
    }

    /// Kosaraju's algorithm. Components come in topological order, each led by its first block.
    fn components(&mut self, region: &[BlockId]) -> Vec<Vec<BlockId>> {
        let inside = self.new_mark();
        for block in region {
            self.marks[block.0] = inside;
        }
        let order = self.reverse_postorder(region, inside);
        let unassigned = self.last_mark;
        let mut components: Vec<Vec<BlockId>> = Vec::new();
        for &leader in &order {
            if self.marks[leader.0] != unassigned {
                components[self.marks[leader.0] - unassigned - 1].push(leader);
                continue;
            }
            let mark = self.new_mark();
            components.push(vec![leader]);
            let mut pending = vec![leader];
            while let Some(block) = pending.pop() {
                if self.marks[block.0] == unassigned {
                    self.marks[block.0] = mark;
                    pending.extend(&self.blocks[block.0].predecessors);
                }
            }
        }
        components
    }

    fn rank(&mut self, region: &[BlockId], loops: &[BlockId]) {
        for component in self.components(region) {
            let leader = component[0];
            let mut loops = loops.to_vec();
            if component.len() > 1 || self.successors[leader.0].contains(&leader) {
                loops.push(leader);
            }
            self.blocks[leader.0].rank = self.order.len();
            self.order.push(leader);
            self.rank(&component[1..], &loops);
            self.blocks[leader.0].loops = loops;
        }
    }
}
