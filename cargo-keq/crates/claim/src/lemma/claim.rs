//! What a lemma says, and the pair of entries whose equivalence is that.

use std::sync::Arc;

use keq_explore::World;
use keq_ir::{
    Action, BoundGlobal, Expression, Extent, Field, Function, FunctionBuilder, FunctionId,
    GlobalPlace, Operand, POINTER_BITS, POINTER_BYTES, Parameter, PointerType, Side, Terminator,
    Type, TypeKind,
};
use keq_terms::{Reading, Term, Terms};

use crate::Role;
use crate::both::Both;
use crate::lemma::shape::{Buffer, Shape};
use crate::place::Place;
use crate::view::ENTRY;

/// Results lie this far apart in what an entry writes.
const RESULT_BYTES: u64 = 16;

/// Two functions agree on all inputs of a shape that meet some facts.
#[derive(Clone, PartialEq, Eq)]
pub struct Claim {
    pub functions: Both<FunctionId>,
    pub names: Both<String>,
    pub shape: Shape,
    /// Conditions on [`Shape::placeholders`].
    pub facts: Vec<Term>,
}

impl Shape {
    /// A variable for each number.
    pub fn placeholders(&self, terms: &Terms) -> Vec<Term> {
        let numbers = self.numbers.iter().enumerate();
        let named = numbers.map(|(index, one)| (format!("#input {index}"), one.width));
        (named.map(|(name, width)| terms.variable(&name, width, Reading::Unsigned))).collect()
    }

    /// What `facts` say about these numbers.
    pub fn instantiate(&self, terms: &Terms, facts: &[Term], numbers: &[Term]) -> Term {
        let pairs = self
            .placeholders(terms)
            .into_iter()
            .zip(numbers.iter().copied());
        terms.all(terms.substitute(facts, &pairs.collect::<Vec<_>>()))
    }

    /// The entries take the buffers, with their lengths, and then the other numbers. Gives the
    /// argument that holds a number, and its byte offset there.
    fn home(&self, number: usize) -> (usize, u64) {
        let counted = |number| (self.buffers.iter()).position(|one| one.count == Some(number));
        match counted(number) {
            Some(buffer) => (buffer, POINTER_BYTES),
            None => {
                let earlier = (0..number).filter(|&other| counted(other).is_none());
                (self.buffers.len() + earlier.count(), 0)
            }
        }
    }

    /// The index of the argument after those. The vectors, the callbacks and the tree follow in this order.
    pub(crate) fn first_vector(&self) -> usize {
        let others = (0..self.numbers.len()).filter(|&it| self.home(it).1 == 0);
        self.buffers.len() + others.count()
    }

    /// Where an entry writes each result, and how many bytes.
    pub(crate) fn result_places(&self) -> impl Iterator<Item = (u64, u64)> {
        let widths = self.results.reference.iter().zip(&self.results.candidate);
        let sizes = widths.map(|(&first, &second)| bytes_for(first.max(second)));
        (0..).map(|index| index * RESULT_BYTES).zip(sizes)
    }
}

impl Claim {
    /// The function of a side that has none.
    pub const NOBODY: FunctionId = FunctionId(usize::MAX);

    /// One bit: the inputs of the lemma's own proof meet its facts.
    pub fn premise(&self, world: &World, arguments: &[keq_explore::Object]) -> Term {
        let shape = &self.shape;
        let numbers = shape.numbers.iter().enumerate().map(|(index, number)| {
            let (argument, at) = shape.home(index);
            (Place::start(world, &arguments[argument]).plus(at * 8)).number(world, number.width)
        });
        shape.instantiate(world.terms, &self.facts, &numbers.collect::<Vec<_>>())
    }

    /// The signature of [`Claim::entry`].
    pub fn side(&self, role: Role, language: &str) -> Side {
        let shape = &self.shape;
        let mut typed: Vec<_> = (shape.buffers.iter())
            .map(|buffer| (&buffer.name, pointer_to(buffer)))
            .collect();
        for (index, number) in shape.numbers.iter().enumerate() {
            if shape.home(index).1 == 0 {
                typed.push((&number.name, unsigned(number.width)));
            }
        }
        let vectors =
            Vec::from_iter((0..shape.vectors.len()).map(|index| format!("#vector {index}")));
        typed.extend(
            vectors
                .iter()
                .zip(&shape.vectors)
                .map(|(name, it)| (name, it.pointer(role))),
        );
        let (name, visitor) = (String::from("#tree"), String::from("#callback"));
        let visitors = shape.visitors.iter().flat_map(|it| it.parameters(role));
        typed.extend(visitors.map(|it| (&visitor, it.0)));
        typed.extend(
            shape
                .tree
                .iter()
                .map(|tree| (&name, tree.pointer(role, false))),
        );
        let parameters = typed.into_iter().map(|(name, ty)| Parameter {
            name: name.clone(),
            ty,
            reach: None,
        });
        // In a struct, an uninitialised result is no fault of the callee.
        let left = (shape.tree.iter()).filter_map(|tree| Some(tree.pointer(role, tree.result()?)));
        let results = shape
            .result_places()
            .map(|(_, size)| unsigned(size as u32 * 8));
        let fields = (0..)
            .zip(results.chain(left))
            .map(|(index, ty): (u64, _)| Field {
                name: index.to_string(),
                bit_offset: index * RESULT_BYTES * 8,
                bit_width: None,
                ty,
            });
        let (fields, by_position): (Vec<_>, _) = (fields.collect(), true);
        let size = fields.len() as u64 * RESULT_BYTES;
        let kind = match size {
            0 => TypeKind::Void,
            _ => TypeKind::Struct {
                fields,
                by_position,
            },
        };
        Side {
            language: language.into(),
            name: self.names[role].clone(),
            signature: self.names[role].clone(),
            span: None,
            parameters: parameters.collect(),
            call: Expression {
                entry: ENTRY.into(),
                text: self.names[role].clone(),
                ty: typed_as(size, RESULT_BYTES, kind),
            },
            precondition: None,
            result_map: None,
            forwarded_arguments: None,
            outputs: keq_ir::Outputs::default(),
            callers: keq_ir::Callers::default(),
            globals: (shape.globals.iter())
                .map(|global| BoundGlobal {
                    name: global.names[role].clone(),
                    ty: pieces(global.size, global.unit),
                    place: GlobalPlace::Named(global.names[role].clone()),
                })
                .collect(),
        }
    }

    /// An entry that calls this side's function.
    pub fn entry(&self, role: Role) -> Function {
        let (shape, mut code) = (&self.shape, FunctionBuilder::new(ENTRY));
        code.function_mut().is_library = true;
        let [table, result] = [(); 2].map(|()| code.parameter(POINTER_BITS, None).into());
        let load = |code: &mut FunctionBuilder, (argument, at): (usize, u64), width: u32| {
            let slot = code.offset_by(table, argument as u64 * POINTER_BYTES);
            let start = code.load(slot, POINTER_BITS, 1);
            let address = code.offset_by(start, at);
            let bytes = code.load(address, bytes_for(width) as u32 * 8, 1);
            code.extract(bytes, 0, width)
        };
        let widths = &shape.parameters[role];
        let mut arguments: Vec<_> = (widths.iter().copied().map(Operand::Uninitialised)).collect();
        let mut numbers = Vec::new();
        for (index, number) in shape.numbers.iter().enumerate() {
            numbers.push(load(&mut code, shape.home(index), number.width));
            if let Some(at) = number.positions[role] {
                arguments[at] = code.resize(numbers[index], widths[at], number.is_signed);
            }
        }
        for (index, buffer) in shape.buffers.iter().enumerate() {
            let destination = load(&mut code, (index, 0), POINTER_BITS);
            arguments[buffer.positions[role]] = destination;
            if buffer.is_blank && role == Role::Reference {
                let stride = Operand::constant(buffer.stride.into(), POINTER_BITS);
                let count = buffer.count.map(|at| numbers[at]);
                let length = count.map(|count| code.compute(keq_ir::Op::Mul, &[count, stride]));
                code.push(Action::FillBytes {
                    destination,
                    byte: Operand::Uninitialised(8),
                    length: length.unwrap_or(stride),
                });
            }
        }
        let mut index = shape.first_vector();
        for vector in &shape.vectors {
            arguments[vector.positions[role]] = load(&mut code, (index, 0), POINTER_BITS);
            index += 1;
        }
        for (_, positions) in shape.visitors.iter().flat_map(|it| it.parameters(role)) {
            for (word, position) in (0..).zip(positions) {
                arguments[position] = load(&mut code, (index, word * POINTER_BYTES), POINTER_BITS);
            }
            index += 1;
        }
        let (mut results, mut cell) = (shape.results[role].clone(), None);
        if let Some(tree) = &shape.tree {
            let Some(passing) = tree.passing[role] else {
                code.terminate(Terminator::Return(Vec::new()));
                return code.finish();
            };
            let slot = code.offset_by(table, index as u64 * POINTER_BYTES);
            let address = *cell.insert(code.load(slot, POINTER_BITS, 1));
            arguments[passing.position] = match passing.is_by_address {
                true => address,
                false => code.load(address, POINTER_BITS, 1),
            };
            results.extend(tree.is_returned(role).then_some(POINTER_BITS));
        }
        let callee = Operand::Function(self.functions[role]);
        let mut values = code.call(callee, &arguments, &results);
        if let Some((tree, cell)) = shape
            .tree
            .as_ref()
            .filter(|it| it.result().is_some())
            .zip(cell)
        {
            let returned = values.pop_if(|_| tree.is_returned(role));
            let left = returned.unwrap_or_else(|| code.load(cell, POINTER_BITS, 1));
            let address =
                code.offset_by(result, shape.result_places().count() as u64 * RESULT_BYTES);
            code.store(address, left, 1);
        }
        for (value, (at, size)) in values.into_iter().zip(shape.result_places()) {
            let address = code.offset_by(result, at);
            let value = code.resize(value, size as u32 * 8, false);
            code.store(address, value, 1);
        }
        code.terminate(Terminator::Return(Vec::new()));
        code.finish()
    }
}

fn bytes_for(width: u32) -> u64 {
    width.div_ceil(8).next_power_of_two().into()
}

fn typed_as(size: u64, align: u64, kind: TypeKind) -> Arc<Type> {
    Arc::new(Type::new(format!("[u8; {size}]"), size, align, kind))
}

fn unsigned(width: u32) -> Arc<Type> {
    let kind = match width {
        1 => TypeKind::Bool,
        _ => TypeKind::Integer { signed: false },
    };
    typed_as(bytes_for(width), bytes_for(width), kind)
}

fn pieces(size: u64, unit: u64) -> Arc<Type> {
    let element = unsigned(unit as u32 * 8);
    match size / unit {
        1 => element,
        count => typed_as(size, unit, TypeKind::Array { element, count }),
    }
}

fn pointer_to(buffer: &Buffer) -> Arc<Type> {
    let (target, length_at) = (pieces(buffer.stride, buffer.unit), POINTER_BYTES);
    let (extent, words) = match buffer.count {
        None => (Extent::One, 1),
        Some(_) if buffer.is_text => (Extent::NulTerminated { length_at }, 2),
        Some(_) => (Extent::Slice { length_at }, 2),
    };
    let kind = TypeKind::Pointer(PointerType::new(target, extent));
    typed_as(words * POINTER_BYTES, POINTER_BYTES, kind)
}
