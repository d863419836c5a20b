//! A pair's code in a form that edits elsewhere do not change.
//!
//! Functions, globals, entries, types and source positions are numbered in the order in which they are
//! first met.

use std::hash::Hash;
use std::rc::Rc;
use std::sync::Arc;

use keq_claim::{Pair, Role, Subject};
use keq_ir::{
    Definition, Function, FunctionId, Global, GlobalId, GlobalPlace, Mutability, Operand, Program,
    Reach, Side, Span, Symbol, Type, visit_operands,
};
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use crate::digest::Digest;
use crate::recorder::Question;

/// Gives each value the count of those that were met before it.
pub struct Numbering<T> {
    values: Vec<T>,
    numbers: FxHashMap<T, usize>,
}

impl<T> Default for Numbering<T> {
    fn default() -> Self {
        Self {
            values: Vec::new(),
            numbers: FxHashMap::default(),
        }
    }
}

impl<T: Clone + Eq + Hash> Numbering<T> {
    fn meet(&mut self, value: T) -> usize {
        *self.numbers.entry(value).or_insert_with_key(|value| {
            self.values.push(value.clone());
            self.values.len() - 1
        })
    }

    pub fn number(&self, value: &T) -> Option<usize> {
        self.numbers.get(value).copied()
    }

    pub fn values(&self) -> &[T] {
        &self.values
    }
}

/// A [`Question`] that can be put to another build of the program.
#[derive(Clone, Debug, Hash, Serialize, Deserialize)]
pub enum Canonical {
    /// Finding the entry with this number; its symbol depends on the other pairs.
    FindEntry(usize),
    /// With numbers in place of ids.
    Other(Question),
}

/// Reads a pair's programs, and numbers what it meets.
pub struct Reader<'a> {
    /// The reference's, then the candidate's.
    programs: [Numbered<'a>; 2],
    sides: [Side; 2],
    entries: Numbering<String>,
    pub places: Numbering<Span>,
}

struct Numbered<'a> {
    program: &'a dyn Program,
    functions: Numbering<usize>,
    globals: Numbering<usize>,
}

impl<'a> Reader<'a> {
    pub fn new(pair: &Pair<'a>) -> Self {
        let subjects = [pair.reference, pair.candidate];
        let (mut entries, mut places) = (Numbering::default(), Numbering::default());
        let mut representations = Numbering::default();
        let sides = subjects.map(|Subject { side, .. }| {
            let mut side = side.clone();
            renumber_place(&mut side.span, &mut places);
            for entry in entries_of(&mut side) {
                *entry = entries.meet(entry.clone()).to_string();
            }
            let mut numbers = TypeNumbers {
                entries: &mut entries,
                representations: &mut representations,
                recursive: Numbering::default(),
            };
            types_of(&mut side).for_each(|ty| numbers.renumber(ty));
            side
        });
        Self {
            programs: subjects.map(|Subject { program, .. }| Numbered {
                program,
                functions: Numbering::default(),
                globals: Numbering::default(),
            }),
            sides,
            entries,
            places,
        }
    }

    /// What the checker is told apart from the code.
    pub fn sides(self) -> [Side; 2] {
        self.sides
    }

    /// `None` for an id that no earlier answer held.
    pub fn canonical(&self, role: Role, question: &Question) -> Option<Canonical> {
        let Numbered {
            functions, globals, ..
        } = &self.programs[index(role)];
        Some(Canonical::Other(match question {
            Question::FindFunction(symbol) => match self.entries.number(symbol) {
                Some(entry) => return Some(Canonical::FindEntry(entry)),
                None => question.clone(),
            },
            Question::FindGlobal(_) | Question::FindPaired(_) | Question::Variables(_) => {
                question.clone()
            }
            Question::Pairs(id) => Question::Pairs(functions.number(id)?),
            Question::Function(id) => Question::Function(functions.number(id)?),
            Question::Global(id) => Question::Global(globals.number(id)?),
        }))
    }

    /// The digest of the program's answer; `None` if the question is about nothing that was met.
    pub fn answer(&mut self, role: Role, question: &Canonical) -> Option<Digest> {
        let own = &mut self.programs[index(role)];
        let program = own.program;
        let mut find_function = |symbol: &str| {
            Digest::of(&(program.find_function(symbol)).map(|id| own.functions.meet(id.0)))
        };
        Some(match question {
            Canonical::FindEntry(entry) => find_function(self.entries.values.get(*entry)?),
            Canonical::Other(Question::FindFunction(symbol)) => find_function(symbol),
            Canonical::Other(Question::FindGlobal(name)) => {
                Digest::of(&program.find_global(name).map(|id| own.globals.meet(id.0)))
            }
            Canonical::Other(Question::FindPaired(pair)) => {
                Digest::of(&program.find_paired(pair).map(|id| own.functions.meet(id.0)))
            }
            Canonical::Other(Question::Variables(plain)) => Digest::of(&program.variables(plain)),
            Canonical::Other(Question::Pairs(number)) => {
                Digest::of(&program.pairs(FunctionId(*own.functions.values.get(*number)?)))
            }
            Canonical::Other(Question::Function(number)) => {
                let mut answer = program.function(FunctionId(*own.functions.values.get(*number)?));
                if let Ok(Definition::Body(function)) = &mut answer {
                    let function = Rc::make_mut(function);
                    let is_entry = |entry: &String| function.name.contains(entry);
                    if function.is_library
                        || is_made_up(&function.name)
                        || self.entries.values.iter().any(is_entry)
                    {
                        function.name.clear();
                    }
                    own.renumber_function(function, &mut self.places);
                }
                Digest::of(&answer)
            }
            Canonical::Other(Question::Global(number)) => {
                let mut answer = program.global(GlobalId(*own.globals.values.get(*number)?));
                if let Ok(global) = &mut answer {
                    own.renumber_global(Rc::make_mut(global), &mut self.places);
                }
                Digest::of(&answer)
            }
        })
    }
}

impl Numbered<'_> {
    fn renumber_function(&mut self, function: &mut Function, places: &mut Numbering<Span>) {
        renumber_place(&mut function.span, places);
        for block in &mut function.blocks {
            for instruction in &mut block.instructions {
                renumber_place(&mut instruction.span, places);
            }
            renumber_place(&mut block.span, places);
        }
        visit_operands(function, |operand| match operand {
            Operand::Function(id) => id.0 = self.functions.meet(id.0),
            Operand::Global(id, _) => id.0 = self.globals.meet(id.0),
            _ => {}
        });
    }

    fn renumber_global(&mut self, global: &mut Global, places: &mut Numbering<Span>) {
        // Only a variable is ever matched with another by its name.
        let is_anonymous = global.span.is_none() || is_made_up(&global.name);
        if global.mutability == Mutability::Constant && is_anonymous {
            global.name.clear();
        }
        renumber_place(&mut global.span, places);
        for pointer in &mut global.contents.pointers {
            match &mut pointer.target {
                Symbol::Function(id) => id.0 = self.functions.meet(id.0),
                Symbol::Global(id) => id.0 = self.globals.meet(id.0),
            }
        }
    }
}

const fn index(role: Role) -> usize {
    match role {
        Role::Reference => 0,
        Role::Candidate => 1,
    }
}

/// Whether the name holds more than identifiers, and so perhaps a count or a position.
fn is_made_up(name: &str) -> bool {
    !(name.chars()).all(|one| one.is_alphanumeric() || one == '_' || one == ':')
}

fn renumber_place(span: &mut Option<Span>, places: &mut Numbering<Span>) {
    if let Some(span) = span {
        let number = places.meet(span.clone());
        *span = Span {
            file: Default::default(),
            line: u32::try_from(number).unwrap_or(u32::MAX),
            column: 0,
        };
    }
}

/// The symbols of the side's entries.
fn entries_of(side: &mut Side) -> impl Iterator<Item = &mut String> {
    let counts = (side.parameters.iter_mut()).filter_map(|parameter| match &mut parameter.reach {
        Some(Reach::Elements(count)) => Some(count),
        _ => None,
    });
    let outputs = side.outputs.values.iter_mut();
    let outputs = outputs.flat_map(|it| it.capacity.iter_mut().chain([&mut it.value]));
    let expressions = (std::iter::once(&mut side.call))
        .chain(&mut side.precondition)
        .chain(&mut side.result_map)
        .chain(side.forwarded_arguments.iter_mut().flatten())
        .chain(outputs.map(|it| &mut it.expression))
        .chain(counts);
    let addresses = (side.globals.iter_mut()).filter_map(|global| match &mut global.place {
        GlobalPlace::Entry(entry) => Some(entry),
        GlobalPlace::Named(_) => None,
    });
    expressions.map(|one| &mut one.entry).chain(addresses)
}

/// The types of the side's values.
fn types_of(side: &mut Side) -> impl Iterator<Item = &mut Arc<Type>> {
    let parameters = (side.parameters.iter_mut()).chain(&mut side.outputs.parameters);
    let expressions = (side.forwarded_arguments.iter_mut().flatten())
        .chain([&mut side.call])
        .chain(&mut side.result_map);
    let outputs = side.outputs.values.iter_mut().map(|it| &mut it.value);
    (parameters.map(|it| &mut it.ty))
        .chain(expressions.map(|it| &mut it.ty))
        .chain(outputs.flat_map(|it| [&mut it.ty, &mut it.expression.ty]))
        .chain(side.globals.iter_mut().map(|it| &mut it.ty))
}

/// Numbers what the declarations of one side's types hold.
struct TypeNumbers<'n> {
    entries: &'n mut Numbering<String>,
    /// Of both sides, which must still agree on them.
    representations: &'n mut Numbering<usize>,
    recursive: Numbering<u64>,
}

impl TypeNumbers<'_> {
    fn renumber(&mut self, ty: &mut Arc<Type>) {
        let ty = Arc::make_mut(ty);
        let (declaration, mut expressions) = (&mut ty.declaration, Vec::new());
        if let Some((_, number)) = &mut declaration.recursion {
            *number = self.recursive.meet(*number) as u64;
        }
        if let Some(own) = declaration.representation.as_mut().map(Arc::make_mut) {
            own.id = self.representations.meet(own.id);
            let derived = own.derived.iter_mut().map(|it| &mut it.1);
            expressions.extend(derived.chain(&mut own.invariant));
        }
        for own in declaration.counterparts.iter_mut().map(Arc::make_mut) {
            own.id = self.representations.meet(own.id);
            expressions.extend(own.counts.iter_mut().chain(&mut own.invariant));
        }
        for expression in expressions {
            expression.entry = self.entries.meet(expression.entry.clone()).to_string();
        }
        ty.parts_mut().into_iter().for_each(|it| self.renumber(it));
    }
}
