//! The candidate's inputs: its arguments, its bound globals, and the memory behind raw pointers.

use std::sync::Arc;

use keq_explore::{Contents, End, Guess, Memory, Object, ObjectId, Path, Provenance, Value};
use keq_ir::{
    BoundGlobal, Expression, Fault, Field, GlobalPlace, POINTER_BITS, Reach, Stop, Symbol, Type,
    TypeKind,
};

use crate::Role;
use crate::bind::{Scalar, byte_type, is_empty};
use crate::both::Both;
use crate::context::{Checked, Context, Purpose};
use crate::inputs::expression::{Evaluated, Scope};
use crate::inputs::generate::{Generator, Sequence, Size};
use crate::inputs::{Case, Text};
use crate::place::{Name, Place};

pub(super) struct Inputs<'g, 'w> {
    pub generator: Generator<'g, 'w>,
    pub arguments: Vec<ObjectId>,
    pub globals: Vec<Both<ObjectId>>,
    /// The paths on which a `len(…)` has no value. The preconditions must rule them out.
    pub failed_lengths: Vec<(&'g Expression, Path)>,
}

impl<'w> Context<'w> {
    pub(super) fn candidate_inputs<'g>(&'g self, case: &'g Case) -> Checked<Inputs<'g, 'w>> {
        let (world, side) = (&self.world, self.sides.candidate);
        let mut inputs = Inputs {
            generator: Generator::new(world, case),
            arguments: Vec::new(),
            globals: Vec::new(),
            failed_lengths: Vec::new(),
        };
        let mut raw = Vec::new();
        for (index, parameter) in self.binding.parameters.candidate.iter().enumerate() {
            let (memory, ty) = (&mut inputs.generator.memory, &parameter.ty);
            let id = self.result_object(memory, &format!("argument {index} of the candidate"), ty);
            inputs.arguments.push(id);
            match &side.parameters[index].reach {
                Some(reach) => raw.push((id, parameter, reach)),
                None => self.generate(&mut inputs.generator, id, &parameter.name, ty)?,
            }
        }
        for (index, global) in side.globals.iter().enumerate() {
            let ids =
                Both::try_from_fn(|role| self.locate(role, &self.sides[role].globals[index]))?;
            let is_repeated = |earlier: &Both<ObjectId>| {
                Role::BOTH.iter().any(|&role| earlier[role] == ids[role])
            };
            if inputs.globals.iter().any(is_repeated) {
                let headline = format!("`{}` is bound twice", global.name);
                return Err(self.setup_error(headline, "name each global once in `globals(…)`"));
            }
            self.generate(
                &mut inputs.generator,
                ids.candidate,
                &self.binding.globals[index].name,
                &global.ty,
            )?;
            inputs.globals.push(ids);
        }
        while !raw.is_empty() {
            let ready = raw
                .iter()
                .position(|(_, _, reach)| !self.needs_other_pointer(&inputs, reach));
            let (id, parameter, reach) = raw.remove(ready.unwrap_or(0));
            let address = self.raw_pointer(&mut inputs, parameter, reach)?;
            let object = Object::new(
                world,
                world.word(parameter.ty.size),
                Contents::holding(address),
            );
            inputs.generator.memory.insert(world, id, object);
        }
        // A lemma is about other functions, whose parameters may have the same names.
        if !matches!(self.purpose, Purpose::Trial(Some(_))) {
            self.bound_lengths(&mut inputs.generator);
        }
        Ok(inputs)
    }

    fn bound_lengths(&self, generator: &mut Generator) {
        for (name, most) in &self.options.longest {
            let named = generator.regions.iter().filter(|it| it.name == *name);
            let lengths = named.filter_map(|region| region.length.as_ref());
            let most = self.world.word(*most);
            (generator.facts)
                .extend(lengths.map(|it| self.world.terms.less_or_equal(it.term, most)));
        }
    }

    fn generate(&self, generator: &mut Generator, id: ObjectId, name: &str, ty: &Type) -> Checked {
        let (world, mut contents) = (&self.world, Contents::uninitialised());
        let generated = generator.value(ty, Name::Root(name), &mut contents, 0);
        generated.map_err(|why| self.input_error(why))?;
        let object = Object::new(world, world.word(ty.size), contents);
        generator.memory.insert(world, id, object);
        Ok(())
    }

    fn run_length(&self, inputs: &Inputs, expression: &Expression) -> Checked<Evaluated> {
        let scope = Scope {
            role: Role::Candidate,
            arguments: &inputs.arguments,
            memory: &inputs.generator.memory,
            assumed: self.world.terms.all(inputs.generator.facts.iter().copied()),
            is_bounded: true,
            is_partial: false,
        };
        self.run_expression(expression, scope)
    }

    /// Whether the count is read through a raw pointer that has no memory yet.
    fn needs_other_pointer(&self, inputs: &Inputs, reach: &Reach) -> bool {
        let is_early = |path: &Path| {
            matches!(
                path.end,
                End::Stopped(Stop::Undefined(Fault::Uninitialised))
            )
        };
        matches!(reach, Reach::Elements(count) if self.run_length(inputs, count).is_ok_and(|run| run.failures.iter().any(is_early)))
    }

    fn raw_pointer<'g>(
        &self,
        inputs: &mut Inputs<'g, 'w>,
        parameter: &Field,
        reach: &'g Reach,
    ) -> Checked<Value> {
        let TypeKind::Pointer(pointer) = &parameter.ty.kind else {
            unreachable!("binding checks that only raw pointers have a reach")
        };
        let element = if is_empty(&pointer.target) {
            &byte_type()
        } else {
            &pointer.target
        };
        let is_byte = element.size == 1
            && Scalar::of(element, None).is_some_and(|scalar| scalar.is_integer());
        let (size, text) = match reach {
            Reach::Elements(expression) => (self.given_size(inputs, expression)?, None),
            Reach::Fixed(1) => (Size::Single, None),
            Reach::Fixed(count) => (Size::Fixed(*count), None),
            Reach::NulTerminated if is_byte => (Size::Any, Some(Text::NulTerminated)),
            Reach::NulTerminated => {
                return Err(
                    self.input_error(format!("`{}` is not a pointer to bytes", parameter.name))
                );
            }
        };
        let sequence = Sequence {
            element,
            size,
            text,
            // `*const` promises nothing, so it is believed only where the reference says the same.
            is_writable: pointer.writable || !self.binding.is_constant_in_reference(parameter),
            is_optional: false,
            guess: self
                .options
                .guessed
                .contains(&parameter.name)
                .then_some(Guess::StartAndEnd),
        };
        let region = (inputs.generator).region(&sequence, Name::Root(&parameter.name));
        let (address, _) = region.map_err(|why| self.input_error(why))?;
        Ok(address)
    }

    fn given_size<'g>(
        &self,
        inputs: &mut Inputs<'g, 'w>,
        expression: &'g Expression,
    ) -> Checked<Size> {
        let (world, terms) = (&self.world, self.world.terms);
        let Some(scalar) = Scalar::of(&expression.ty, None).filter(Scalar::is_integer) else {
            return Err(self.input_error(format!(
                "the length `{}` is not an integer",
                expression.text
            )));
        };
        let evaluated = self.run_length(inputs, expression)?;
        self.require_finished("len", Role::Candidate, &evaluated)?;
        let as_written = Place::start(world, &evaluated.value).number(world, scalar.width);
        // A count that is negative or fails describes no memory, but is an input all the same.
        let fails = terms.any(evaluated.failures.iter().map(|path| path.distinction));
        let is_void = terms.or(fails, scalar.is_negative(terms, as_written));
        let bits = terms.select(is_void, terms.constant(0, scalar.width), as_written);
        let (count, fits) = scalar.convert(terms, bits, &Scalar::length());
        inputs.generator.facts.push(fits);
        (inputs.failed_lengths).extend(
            evaluated
                .failures
                .into_iter()
                .map(|path| (expression, path)),
        );
        Ok(Size::Given { count, as_written })
    }

    fn locate(&self, role: Role, global: &BoundGlobal) -> Checked<ObjectId> {
        let world = &self.world;
        let found = match &global.place {
            GlobalPlace::Named(name) => world
                .program(role.program())
                .find_global(name)
                .map(|id| world.symbol(role.program(), Symbol::Global(id))),
            GlobalPlace::Entry(entry) => {
                let ty = Type {
                    name: "an address".into(),
                    size: 8,
                    align: 8,
                    kind: TypeKind::Integer { signed: false },
                };
                let expression = Expression {
                    entry: entry.clone(),
                    text: global.name.clone(),
                    ty: Arc::new(ty),
                };
                let (memory, assumed) = (Memory::default(), world.terms.truth(true));
                let scope = Scope {
                    role,
                    arguments: &[],
                    memory: &memory,
                    assumed,
                    is_bounded: true,
                    is_partial: false,
                };
                match Place::start(world, &self.evaluate_fully("globals", &expression, scope)?)
                    .read(world, POINTER_BITS)
                {
                    Value {
                        provenance: Provenance::Object(id),
                        bits,
                        ..
                    } if world.as_word(bits) == Some(0) => Some(id),
                    _ => None,
                }
            }
        };
        let missing = || {
            self.setup_error(
                format!("`{}` is not a whole global variable", global.name),
                "bind a `static` by its name",
            )
        };
        let id = found.ok_or_else(missing)?;
        match world
            .global(id)
            .map_err(|what| self.unsupported(role, &what.0, None))?
        {
            Some((_, object)) if world.as_word(object.size) == Some(global.ty.size) => Ok(id),
            _ => Err(missing()),
        }
    }
}
