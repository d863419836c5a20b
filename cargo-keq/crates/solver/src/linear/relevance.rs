//! Which terms the goal's truth depends on, as far as the search has decided.

use keq_budget::{Cost, charge};
use keq_ir::Op;
use keq_terms::store::Term;
use rustc_hash::FxHashMap;

use super::clauses::{Clauses, Lit};
use super::reader::Reader;

struct Node {
    term: Term,
    op: Option<Op>,
    /// If it is one bit.
    truth: Option<Lit>,
    operands: Vec<usize>,
    atoms: Vec<Lit>,
}

pub(super) struct Relevance {
    nodes: Vec<Node>,
    roots: Vec<usize>,
    is_reached: Vec<bool>,
    /// Literals that matter whatever is decided.
    pub always: Vec<Lit>,
}

impl Relevance {
    pub fn new(reader: &mut Reader, cone: &[Term], goal: &[Term]) -> Self {
        let indices = FxHashMap::from_iter(cone.iter().copied().zip(0..));
        let indices = |terms: &[Term]| Vec::from_iter(terms.iter().map(|it| indices[it]));
        let node = |&term: &Term| Node {
            term,
            op: reader.store.op(term),
            truth: reader.truths.get(&term).copied(),
            operands: indices(reader.store.operands(term)),
            atoms: reader.atoms.remove(&term).unwrap_or_default(),
        };
        Self {
            nodes: cone.iter().map(node).collect(),
            roots: indices(goal),
            is_reached: vec![false; cone.len()],
            always: Vec::new(),
        }
    }

    /// Adds the literals that matter, and have no value yet.
    pub fn open(&mut self, clauses: &Clauses, open: &mut Vec<Lit>) {
        let is_open = |it: &&Lit| clauses.value(**it).is_none();
        let value = |index: usize| clauses.value(self.nodes[index].truth?);
        let mut pending = self.roots.clone();
        self.is_reached.fill(false);
        while let Some(index) = pending.pop() {
            if std::mem::replace(&mut self.is_reached[index], true) {
                continue;
            }
            charge(Cost::WATCH, 2);
            let node = &self.nodes[index];
            open.extend(node.atoms.iter().filter(is_open));
            // One operand with this value settles a conjunction, or a disjunction.
            let settling = node.op == Some(Op::Or);
            match (node.op, &node.operands[..]) {
                (Some(Op::Select), &[condition, set, clear]) => {
                    pending.extend(value(condition).map(|it| if it { set } else { clear }));
                    pending.push(condition);
                }
                (Some(Op::And | Op::Or), all)
                    if node.truth.is_some() && value(index) != Some(!settling) =>
                {
                    let settlers = all
                        .iter()
                        .copied()
                        .filter(|&it| value(it) == Some(settling));
                    match settlers.max_by_key(|&it| self.is_reached[it]) {
                        Some(settler) => pending.push(settler),
                        None => {
                            let truths = all.iter().filter_map(|&it| self.nodes[it].truth);
                            let truths = truths.filter(|it| is_open(&it));
                            let liveliest = truths.max_by(|&a, &b| {
                                clauses.activity(a).total_cmp(&clauses.activity(b))
                            });
                            open.extend(liveliest.map(|it| if settling { it } else { !it }));
                        }
                    }
                }
                (_, all) => {
                    pending.extend(all);
                    open.extend(
                        node.truth
                            .iter()
                            .filter(|it| is_open(it) && node.atoms.is_empty()),
                    );
                }
            }
        }
        open.extend(self.always.iter().filter(is_open));
    }

    /// The terms that the latest call of [`Self::open`] reached, oldest first.
    pub fn terms(&self) -> Vec<Term> {
        let reached = self.nodes.iter().zip(&self.is_reached).filter(|it| *it.1);
        reached.map(|it| it.0.term).collect()
    }
}
