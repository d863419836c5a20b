//! The ends of the C objects whose lifetimes clang does not mark: compound literals, and variables
//! that follow a label or that a jump bypasses.
//!
//! Debug information says which block each instruction is in. Such an object is declared again
//! where control is first seen outside its block. When in doubt a wider block is taken.

use keq_ir::{Action, Operand};
use rustc_hash::{FxHashMap, FxHashSet};

use super::Lowerer;
use crate::api::Block;
use crate::{Dialect, Node, Opcode, Value};

/// For an instruction, the `alloca`s whose objects have ended when it is reached.
pub(super) type Exits<'p> = FxHashMap<Value<'p>, Vec<Value<'p>>>;

/// The blocks of one function's source.
struct Scopes<'p> {
    function: Value<'p>,
    /// For a scope, the blocks that hold it, outermost first. The function's own is not among them.
    chains: FxHashMap<Node<'p>, Vec<Node<'p>>>,
}

fn without_casts(mut value: Value<'_>) -> Value<'_> {
    while value.opcode() == Some(Opcode::BitCast) {
        value = value.operands()[0];
    }
    value
}

/// A name without what clang adds to it: a number if it is taken, and `.addr` for a parameter.
fn stem(name: &str) -> &str {
    let own = name.split_once('.').map_or(name, |(own, _)| own);
    own.trim_end_matches(|last: char| last.is_ascii_digit())
}

fn is_local(value: Value<'_>) -> bool {
    without_casts(value).opcode() == Some(Opcode::Alloca)
}

/// Whether it is a lifetime marker, or the cast that one takes.
pub(super) fn marks_lifetime(user: Value<'_>) -> bool {
    match user.callee() {
        Some(callee) => callee.name().starts_with("llvm.lifetime."),
        None => user.opcode() == Some(Opcode::BitCast) && user.users().any(marks_lifetime),
    }
}

/// Whether the instruction's block is surely the one that control is in. clang gives most branches,
/// and the clean-up of a block's variables, the block around it.
fn is_placed(instruction: Value<'_>) -> bool {
    match (instruction.opcode(), &instruction.operands()[..]) {
        (Some(Opcode::Load), &[address]) | (Some(Opcode::Store), &[_, address]) => {
            !is_local(address)
        }
        (Some(Opcode::Br), _) => instruction.attachment("llvm.loop").is_some(),
        _ => instruction.callee().is_some_and(|callee| {
            let name = callee.name();
            (!name.starts_with("llvm.") || name.starts_with("llvm.mem"))
                && !matches!(instruction.arguments()[..], [only] if is_local(only))
        }),
    }
}

impl<'p> Scopes<'p> {
    fn chain(&mut self, scope: Node<'p>) -> Vec<Node<'p>> {
        if let Some(known) = self.chains.get(&scope) {
            return known.clone();
        }
        let fields = scope.fields();
        let Some(parent) =
            (fields.node("scope")).filter(|_| Some(scope) != self.function.debug_info())
        else {
            return Vec::new();
        };
        let mut chain = self.chain(parent);
        // One without a line only changes the file.
        chain.extend(fields.get("line").map(|_| scope));
        self.chains.insert(scope, chain.clone());
        chain
    }

    /// The blocks that hold every instruction which names the `alloca`.
    fn around_users(&mut self, alloca: Value<'p>) -> Vec<Node<'p>> {
        let chains = (alloca.users().filter_map(Value::scope)).map(|scope| self.chain(scope));
        let shared = chains.reduce(|mut shared, other| {
            shared.retain(|block| other.contains(block));
            shared
        });
        shared.unwrap_or_default()
    }

    /// The block with which the object ends, if that is known and not the function's own.
    fn block_of(&mut self, alloca: Value<'p>) -> Option<Node<'p>> {
        let (name, around) = (alloca.name(), self.around_users(alloca));
        let innermost = *around.last()?;
        if name.starts_with(".compoundliteral") {
            // A `for` has two blocks that start together, and only the outer one is C's.
            let start =
                |block: &Node| ["line", "column"].map(|it| block.fields().number::<u32>(it));
            return around
                .into_iter()
                .find(|block| start(block) == start(&innermost));
        }
        let described = self.function.debug_info()?.fields().node("retainedNodes")?;
        let (mut depths, mut has_labels, mut namesakes) = (Vec::new(), false, 0);
        for fields in described.items().into_iter().flatten().map(Node::fields) {
            let Some(own) = fields.get("type").and(fields.string("name")) else {
                has_labels |= fields.get("type").is_none();
                continue;
            };
            namesakes += usize::from(stem(&own) == stem(&name));
            if stem(&own) == stem(&name) && name.starts_with(&own) {
                let chain = self.chain(fields.node("scope")?);
                depths.extend(around.starts_with(&chain).then_some(chain.len()));
            }
        }
        // A declaration that is never reached is not described. Without labels, only a `switch` can
        // lead past it.
        let locals = self
            .function
            .blocks()
            .next()?
            .instructions()
            .filter(|one| one.opcode() == Some(Opcode::Alloca));
        if depths.is_empty()
            || locals
                .filter(|one| stem(&one.name()) == stem(&name))
                .count()
                > namesakes
        {
            if has_labels {
                return None;
            }
            depths.extend(self.depth_of_outermost_switch_body(&around));
        }
        around
            .get(depths.into_iter().min()?.checked_sub(1)?)
            .copied()
    }

    fn depth_of_outermost_switch_body(&mut self, around: &[Node<'p>]) -> Option<usize> {
        let instructions = self.function.instructions();
        let switches = instructions.filter(|one| one.opcode() == Some(Opcode::Switch));
        let chains = switches
            .filter_map(Value::scope)
            .map(|scope| self.chain(scope));
        let holding = chains.filter(|chain| around.starts_with(chain));
        holding.map(|chain| chain.len() + 1).min()
    }

    /// The first instructions outside `block` on the ways out of it.
    fn exits_of(&mut self, block: Node<'p>) -> Vec<Value<'p>> {
        let mut pending = Vec::from_iter(self.function.blocks().map(|code| (code, false)));
        let (mut exits, mut entered) = (Vec::new(), FxHashSet::<Block>::default());
        while let Some((code, mut was_inside)) = pending.pop() {
            for instruction in code.instructions() {
                let Some(scope) = instruction.scope() else {
                    continue;
                };
                if self.chain(scope).contains(&block) {
                    was_inside = true;
                } else if was_inside && is_placed(instruction) {
                    exits.push(instruction);
                    was_inside = false;
                }
            }
            let next = code.successors().into_iter();
            pending.extend(
                next.filter(|&it| was_inside && entered.insert(it))
                    .map(|it| (it, true)),
            );
        }
        exits
    }
}

impl<'p> Lowerer<'p> {
    pub(super) fn find_exits(&self, function: Value<'p>) -> Exits<'p> {
        let mut exits = Exits::default();
        let entry = function.blocks().next();
        let Some(entry) = entry.filter(|_| self.dialect == Dialect::Instrumented) else {
            return exits;
        };
        let mut scopes = Scopes {
            function,
            chains: FxHashMap::default(),
        };
        let mut by_block = FxHashMap::default();
        for alloca in entry.instructions() {
            let name = alloca.name();
            // No variable has a dot in its name, and most of clang's temporaries do.
            if alloca.opcode() == Some(Opcode::Alloca)
                && (name.starts_with(".compoundliteral") || !name.contains('.') && name != "retval")
                && !alloca.users().any(marks_lifetime)
                && let Some(block) = scopes.block_of(alloca)
            {
                for &exit in by_block
                    .entry(block)
                    .or_insert_with(|| scopes.exits_of(block))
                    .iter()
                {
                    exits.entry(exit).or_default().push(alloca);
                }
            }
        }
        exits
    }

    /// Comes before each instruction.
    pub(super) fn leave_blocks(&mut self, instruction: Value<'p>, exits: &Exits<'p>) {
        for alloca in exits.get(&instruction).into_iter().flatten() {
            if let Some(&[Operand::Slot(slot, _)]) = self.values.get(alloca).map(Vec::as_slice) {
                self.out.push(Action::Redeclare(slot));
            }
        }
    }
}
