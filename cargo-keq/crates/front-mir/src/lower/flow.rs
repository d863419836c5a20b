//! The order of a body's blocks, and which of them dominate which.

use keq_ir::BlockId;
use petgraph::adj::UnweightedList;
use petgraph::visit::{DfsPostOrder, IntoNeighbors, Walker};

use crate::syntax::body::{Body, Constant, Operand, Terminator};
use crate::{Result, refuse};

#[derive(Clone)]
pub struct Flow {
    /// The blocks that can be reached, each before all that it leads to without a loop.
    pub order: Vec<usize>,
    rank: Vec<usize>,
    predecessors: Vec<usize>,
    /// The immediate dominator, by the edges that have been lowered so far.
    dominator: Vec<usize>,
    /// Where each block's code goes, once an edge leads to it.
    pub starts: Vec<Option<BlockId>>,
    pub current: usize,
}

/// The blocks that can come next, but for those that a constant rules out.
pub fn successors(terminator: &Terminator) -> Vec<usize> {
    let Terminator::Switch {
        value,
        cases,
        otherwise,
    } = terminator
    else {
        return terminator.successors();
    };
    let bits = match value {
        Operand::Constant(Constant::Bits(bits), _) => *bits,
        Operand::UbChecks => 1,
        _ => return terminator.successors(),
    };
    let case = cases.iter().find(|&&(case, _)| case == bits);
    vec![case.map_or(*otherwise, |&(_, target)| target)]
}

impl Flow {
    pub fn new(body: &Body) -> Self {
        let count = body.blocks.len();
        let mut graph = UnweightedList::<usize>::new();
        for block in &body.blocks {
            let targets = successors(&block.terminator.what).into_iter();
            graph.add_node_from_edges(targets.map(|target| (target, ())));
        }
        let mut order = Vec::from_iter(DfsPostOrder::new(&graph, 0).iter(&graph));
        let mut predecessors = vec![0; count];
        for target in order.iter().flat_map(|&it| graph.neighbors(it)).chain([0]) {
            predecessors[target] += 1;
        }
        order.reverse();
        let mut rank = vec![0; count];
        for (position, &block) in order.iter().enumerate() {
            rank[block] = position;
        }
        Self {
            order,
            rank,
            predecessors,
            dominator: vec![0; count],
            starts: vec![None; count],
            current: 0,
        }
    }

    pub fn has_one_predecessor(&self, block: usize) -> bool {
        self.predecessors[block] == 1
    }

    pub fn dominator(&self, block: usize) -> usize {
        self.dominator[block]
    }

    /// Whether every path to the current block goes through `block`.
    pub fn is_dominated_by(&self, block: usize) -> bool {
        self.common_dominator(block, self.current) == block
    }

    fn common_dominator(&self, mut left: usize, mut right: usize) -> usize {
        while left != right {
            if self.rank[left] > self.rank[right] {
                left = self.dominator[left];
            } else {
                right = self.dominator[right];
            }
        }
        left
    }

    /// Notes an edge from the current block. It must come before `target` gets its start.
    pub fn add_edge(&mut self, target: usize) -> Result<()> {
        let is_reached = self.starts[target].is_some();
        if self.rank[target] > self.rank[self.current] {
            self.dominator[target] = if is_reached {
                self.common_dominator(self.dominator[target], self.current)
            } else {
                self.current
            };
        } else if !is_reached || !self.is_dominated_by(target) {
            return refuse("a loop with several entries");
        }
        Ok(())
    }
}
