//! Which functions mention which. It only guides the search, so it may be incomplete.

use std::cell::RefCell;
use std::collections::VecDeque;

use keq_ir::{Action, Definition, FunctionId, GlobalId, Operand, Program};
use rustc_hash::{FxHashMap, FxHashSet};

/// Reading a function costs time even if no path reaches it.
const MOST_FUNCTIONS: usize = 400;
/// Library functions are followed this deep, to find the closures that they call.
const LIBRARY_DEPTH: u32 = 1;
/// Inlining blows up when it makes this many copies of the average call.
const BLOW_UP: u64 = 3;
/// Inlining this many calls is cheap, however it comes about.
const FEW_CALLS: u64 = 100;

/// The functions that one entry can reach.
#[derive(Default)]
pub(crate) struct CallGraph {
    entry: Option<FunctionId>,
    nodes: FxHashMap<FunctionId, Node>,
    weights: RefCell<FxHashMap<FunctionId, u64>>,
}

struct Node {
    /// Unless it belongs to a library.
    name: Option<String>,
    /// Once for each mention.
    callees: Vec<FunctionId>,
    globals: Vec<GlobalId>,
}

/// The last part of a path, without what naming conventions differ in.
pub(crate) fn plain_name(name: &str) -> String {
    let last = name.rsplit("::").next().unwrap_or(name);
    last.replace('_', "").to_lowercase()
}

impl CallGraph {
    pub fn new(program: &dyn Program, entry: &str) -> Self {
        let mut graph = Self {
            entry: program.find_function(entry),
            ..Self::default()
        };
        let mut pending: VecDeque<_> = graph.entry.into_iter().map(|id| (id, 0)).collect();
        while let Some((id, depth)) = pending.pop_front() {
            if graph.nodes.contains_key(&id) || graph.nodes.len() >= MOST_FUNCTIONS {
                continue;
            }
            let Ok(Definition::Body(function)) = program.function(id) else {
                continue;
            };
            let (mut callees, mut globals) = (Vec::new(), Vec::new());
            for operand in function.actions().flat_map(Action::operands) {
                match operand {
                    Operand::Function(callee) => callees.push(callee),
                    Operand::Global(global, _) => globals.push(global),
                    _ => {}
                }
            }
            let depth = if function.is_library && Some(id) != graph.entry {
                depth + 1
            } else {
                0
            };
            if depth <= LIBRARY_DEPTH {
                pending.extend(callees.iter().map(|&callee| (callee, depth)));
            }
            let is_own = !function.is_library && Some(id) != graph.entry;
            let name = is_own.then(|| plain_name(&function.name));
            graph.nodes.insert(
                id,
                Node {
                    name,
                    callees,
                    globals,
                },
            );
        }
        graph
    }

    fn callees(&self, id: FunctionId) -> &[FunctionId] {
        self.nodes.get(&id).map_or(&[], |node| &node.callees)
    }

    fn is_own(&self, id: FunctionId) -> bool {
        self.nodes.get(&id).is_some_and(|node| node.name.is_some())
    }

    /// Whether one of the user's functions has this [`plain_name`].
    pub fn has_name(&self, name: &str) -> bool {
        (self.nodes.values()).any(|node| node.name.as_deref() == Some(name))
    }

    /// The functions that it calls, however indirectly.
    fn below(&self, id: FunctionId) -> FxHashSet<FunctionId> {
        let (mut pending, mut seen) = (self.callees(id).to_vec(), FxHashSet::default());
        while let Some(next) = pending.pop() {
            if seen.insert(next) {
                pending.extend(self.callees(next));
            }
        }
        seen
    }

    pub fn is_recursive(&self, id: FunctionId) -> bool {
        self.below(id).contains(&id)
    }

    pub fn recursive(&self) -> impl Iterator<Item = FunctionId> {
        self.nodes
            .keys()
            .copied()
            .filter(|&id| self.is_recursive(id))
    }

    pub fn mentions(&self, id: FunctionId, global: GlobalId) -> bool {
        let all = self.below(id).into_iter().chain([id]);
        (all.filter_map(|id| self.nodes.get(&id))).any(|node| node.globals.contains(&global))
    }

    /// The paired function, if it is recursive.
    pub fn recursive_subjects(&self) -> Vec<FunctionId> {
        let called = self.entry.iter().flat_map(|&entry| self.callees(entry));
        called
            .copied()
            .filter(|&id| self.is_recursive(id))
            .collect()
    }

    pub fn has_recursion(&self) -> bool {
        (self.nodes.keys()).any(|&id| self.is_own(id) && self.is_recursive(id))
    }

    /// How many calls to the user's functions inlining `id` gives, if each loop and recursion runs once.
    pub fn weight(&self, id: FunctionId) -> u64 {
        if let Some(&weight) = self.weights.borrow().get(&id) {
            return weight;
        }
        self.weights.borrow_mut().insert(id, 0);
        let of = |&callee| (self.weight(callee)).saturating_add(self.is_own(callee).into());
        let weight = self.callees(id).iter().map(of).fold(0, u64::saturating_add);
        self.weights.borrow_mut().insert(id, weight);
        weight
    }

    /// The [`weight`](Self::weight) of the entry. A paired function counts as one call.
    pub fn calls(&self) -> u64 {
        self.entry.map_or(0, |entry| self.weight(entry))
    }

    /// Whether a function that the paired one calls has a namesake in `other`.
    pub fn shares_a_callee_with(&self, other: &Self) -> bool {
        let subjects = self.entry.map_or(&[][..], |entry| self.callees(entry));
        let callees = self.nodes.iter().filter(|(id, _)| !subjects.contains(id));
        (callees.filter_map(|(_, node)| node.name.as_deref())).any(|name| other.has_name(name))
    }

    pub fn blows_up(&self) -> bool {
        let callees = self.nodes.values().flat_map(|node| node.callees.iter());
        let written = callees.filter(|&&callee| self.is_own(callee)).count() as u64;
        self.calls() > FEW_CALLS.max(BLOW_UP * written)
    }
}
