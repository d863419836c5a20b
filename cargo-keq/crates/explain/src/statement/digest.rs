//! A digest of code, which holds no names and no places.

use std::fmt::Debug;
use std::rc::Rc;

use keq_claim::Subject;
use keq_ir::{
    Action, Definition, Function, FunctionId, GlobalId, Mutability, Operand, Program, Symbol,
    visit_operands,
};

/// Equal digests mean equal behaviour. Another compiler may give the same code another.
#[derive(Default)]
pub struct Digest {
    hasher: blake3::Hasher,
    /// Leaves out the names of variables, which only matter to a pair that binds them.
    is_of_code_alone: bool,
    /// Leaves out each number that is its own line's, as `__LINE__` is.
    masks_lines: bool,
}

/// Digests of all the code that the function can reach. Two builds that have one in common differ
/// only in names and places. There is a second if the code seems to hold its own line numbers.
pub fn digests(subject: Subject) -> Vec<String> {
    let entry = subject.program.find_function(&subject.side.call.entry);
    let mut digests = Vec::from([false, true].map(|masks_lines| {
        let mut digest = Digest {
            is_of_code_alone: true,
            masks_lines,
            ..Digest::default()
        };
        digest.add_code(subject.program, entry.map(Symbol::Function));
        digest.finish()
    }));
    digests.dedup();
    digests
}

fn mask_lines(function: &mut Function) {
    for instruction in function
        .blocks
        .iter_mut()
        .flat_map(|it| &mut it.instructions)
    {
        let Some(span) = &instruction.span else {
            continue;
        };
        let operands = match &mut instruction.action {
            Action::Call { arguments, .. } => &mut arguments[..],
            Action::Store { value, .. } | Action::Copy { from: value, .. } => {
                std::slice::from_mut(value)
            }
            _ => &mut [],
        };
        let line = Operand::constant(span.line.into(), 32);
        (operands.iter_mut().filter(|it| **it == line))
            .for_each(|it| *it = Operand::Uninitialised(32));
    }
}

/// The symbols of one program, in the order in which they were met.
struct Met(Vec<Symbol>);

impl Met {
    fn number(&mut self, symbol: Symbol) -> usize {
        (self.0.iter().position(|&met| met == symbol)).unwrap_or_else(|| {
            self.0.push(symbol);
            self.0.len() - 1
        })
    }

    fn anonymous(&mut self, mut function: Rc<Function>) -> String {
        let own = Rc::make_mut(&mut function);
        own.name.clear();
        own.registers.iter_mut().for_each(|info| info.name = None);
        own.slots.iter_mut().for_each(|slot| slot.name = None);
        for block in &mut own.blocks {
            block.span = None;
            (block.instructions.iter_mut()).for_each(|instruction| instruction.span = None);
        }
        visit_operands(own, |operand| match operand {
            Operand::Function(id) => *id = FunctionId(self.number(Symbol::Function(*id))),
            Operand::Global(id, _) => *id = GlobalId(self.number(Symbol::Global(*id))),
            _ => {}
        });
        own.to_string()
    }
}

impl Digest {
    pub fn add(&mut self, value: impl Debug) {
        self.hasher.update(format!("{value:?}\n").as_bytes());
    }

    /// Stored digests must stay as they are, so this leaves out what rules out null and overlap,
    /// which a statement holds among its arrangements.
    pub(crate) fn add_types(&mut self, types: impl Debug) {
        let mut text = format!("{types:?}");
        for field in ["is_non_null", "is_restrict", "owns_cells"] {
            for value in [false, true] {
                text = text.replace(&format!("{field}: {value}, "), "");
            }
        }
        self.add(format_args!("{text}"));
    }

    /// Adds `root`, and all that it mentions, however indirectly.
    pub(crate) fn add_code(&mut self, program: &dyn Program, root: Option<Symbol>) {
        let (mut met, mut done) = (Met(Vec::from_iter(root)), 0);
        let is_of_code_alone = self.is_of_code_alone;
        while let Some(&symbol) = met.0.get(done) {
            done += 1;
            match symbol {
                Symbol::Function(id) => match program.function(id) {
                    Ok(Definition::Body(mut function)) => {
                        if self.masks_lines {
                            mask_lines(Rc::make_mut(&mut function));
                        }
                        self.add(met.anonymous(function));
                    }
                    other => self.add(other),
                },
                Symbol::Global(id) => self.add(program.global(id).map(|global| {
                    let bytes = &global.contents;
                    let pointers = (bytes.pointers.iter())
                        .map(|pointer| (pointer.at, met.number(pointer.target), pointer.offset));
                    let is_variable =
                        global.mutability != Mutability::Constant && !is_of_code_alone;
                    (
                        is_variable.then(|| global.name.clone()),
                        [bytes.values.clone(), bytes.uninitialised.clone()],
                        Vec::from_iter(pointers),
                    )
                })),
            }
        }
        self.add(done);
    }

    pub fn finish(&self) -> String {
        self.hasher.finalize().to_hex()[..32].to_owned()
    }
}
