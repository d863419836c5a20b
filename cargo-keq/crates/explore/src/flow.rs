//! The shape of a function's control flow: its loops, and an order in which to visit its blocks.

use std::cell::OnceCell;
use std::rc::Rc;

use keq_ir::{Action, BlockId, Function, FunctionId, Span, Terminator};
use petgraph::adj::UnweightedList;
use petgraph::algo::kosaraju_scc;
use petgraph::graph::DiGraph;
use petgraph::visit::{DfsPostOrder, Walker};
use rustc_hash::FxHashMap;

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
    /// Whether any of its blocks is in a loop.
    pub fn has_loops(&self) -> bool {
        self.blocks.iter().any(|block| !block.loops.is_empty())
    }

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
        };
        let reachable =
            ranking.reverse_postorder(&Vec::from_iter((0..successors.len()).map(BlockId)), 1);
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
}

impl Ranking<'_> {
    /// For each block of the region, the positions of its successors in there.
    fn edges(&self, region: &[BlockId]) -> Vec<Vec<usize>> {
        let positions = FxHashMap::from_iter(region.iter().zip(0..));
        let within = |block: &BlockId| {
            let successors = self.successors[block.0].iter();
            Vec::from_iter(successors.filter_map(|next| positions.get(next).copied()))
        };
        region.iter().map(within).collect()
    }

    /// What the first so many blocks of the region lead to within it. A block's last successor is
    /// searched first, which fixes the order in which paths merge.
    fn reverse_postorder(&self, region: &[BlockId], roots: usize) -> Vec<BlockId> {
        let mut graph = UnweightedList::<usize>::new();
        for targets in self.edges(region) {
            graph.add_node_from_edges(targets.into_iter().map(|target| (target, ())));
        }
        let (mut search, mut finished) = (DfsPostOrder::empty(&graph), Vec::new());
        for root in 0..roots {
            search.move_to(root);
            finished.extend((&mut search).iter(&graph).map(|at| region[at]));
        }
        finished.reverse();
        finished
    }

    /// In topological order, and each in reverse postorder.
    fn components(&self, region: &[BlockId]) -> Vec<Vec<BlockId>> {
        let order = self.reverse_postorder(region, region.len());
        let mut graph = DiGraph::<(), (), usize>::default();
        let nodes = Vec::from_iter(order.iter().map(|_| graph.add_node(())));
        for (&from, targets) in nodes.iter().zip(self.edges(&order)) {
            graph.extend_with_edges(targets.into_iter().map(|to| (from, nodes[to])));
        }
        let mut components = kosaraju_scc(&graph);
        components.iter_mut().for_each(|it| it.sort_unstable());
        components.sort_unstable_by_key(|it| it[0]);
        (components.iter())
            .map(|nodes| nodes.iter().map(|node| order[node.index()]).collect())
            .collect()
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
            if component.len() > 1 {
                self.rank(&component[1..], &loops);
            }
            self.blocks[leader.0].loops = loops;
        }
    }
}
