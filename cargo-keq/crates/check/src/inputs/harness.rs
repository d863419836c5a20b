//! Building a [`Harness`], in the order in which the user's options depend on each other.

use keq_explore::{Contents, Memory, Object, ObjectId, Provenance, Value};
use keq_ir::{
    BoundGlobal, Expression, Field, GlobalPlace, POINTER_BITS, Reach, Symbol, Type, TypeKind,
};
use keq_terms::Term;

use crate::bind::{Scalar, is_empty};
use crate::both::Both;
use crate::context::{Checked, Context};
use crate::inputs::expression::Scope;
use crate::inputs::generate::{Generator, Sequence, Size};
use crate::inputs::translate::{Source, Translator};
use crate::inputs::{Case, Harness, Text};
use crate::place::{Name, Place};
use crate::{Role, Verdict};

/// A condition that is known only within bounds.
#[derive(Clone, Copy)]
struct Bounds {
    certain: Term,
    perhaps: Term,
}

/// The candidate's inputs.
struct Inputs<'g, 'w> {
    generator: Generator<'g, 'w>,
    arguments: Vec<ObjectId>,
    globals: Vec<Both<ObjectId>>,
}

impl<'w> Context<'w> {
    /// The case of all inputs, and its harness.
    pub fn whole_case(&self) -> Checked<(Case, Harness)> {
        let (harness, unterminated) = self.build(&Case::default(), false)?;
        let case = Case {
            terminated: unterminated.into_iter().collect(),
            ..Case::default()
        };
        let harness = if case.terminated.is_empty() {
            harness
        } else {
            self.harness(&case)?
        };
        Ok((case, harness))
    }

    pub fn harness(&self, case: &Case) -> Checked<Harness> {
        Ok(self.build(case, false)?.0)
    }

    /// A harness in which the reference ranges over its own types. Only its `fits` are of use.
    pub fn widened_harness(&self, case: &Case) -> Checked<Harness> {
        Ok(self.build(case, true)?.0)
    }

    fn input_error(&self, why: String) -> Verdict {
        self.setup_error(
            why,
            "pair a small adapter function that takes plainer inputs",
        )
    }

    /// Also names the strings that turn out to need a NUL.
    fn build(&self, case: &Case, widens: bool) -> Checked<(Harness, Vec<String>)> {
        let (world, terms) = (&self.world, self.world.terms);
        let Inputs {
            generator,
            arguments,
            globals,
        } = self.candidate_inputs(case)?;
        let Generator {
            memory: mut source,
            regions,
            facts,
            is_partial,
            ..
        } = generator;
        let is_bounded = regions
            .iter()
            .all(|region| world.as_word(region.count).is_some());
        let scope = Scope {
            role: Role::Candidate,
            arguments: &arguments,
            memory: &source,
            assumed: terms.all(facts),
            is_bounded,
            is_partial,
        };
        let mut known = if widens && self.binding.forwarded.is_none() {
            Bounds {
                certain: scope.assumed,
                perhaps: scope.assumed,
            }
        } else {
            self.precondition("requires", scope)?
        };

        let mut translator = Translator {
            world,
            source: &source,
            regions: &regions,
            widens,
            memory: source.clone(),
            mirrors: Vec::new(),
            shared: Vec::new(),
            fits: Vec::new(),
            facts: Vec::new(),
            unterminated: Vec::new(),
            is_partial,
        };
        let given = self.given_arguments(Scope {
            assumed: known.perhaps,
            ..scope
        })?;
        let reference_arguments = self.translate_all(&mut translator, &given, &globals)?;
        let Translator {
            mut memory,
            mirrors,
            fits,
            facts,
            unterminated,
            is_partial,
            ..
        } = translator;
        let unterminated = unterminated
            .into_iter()
            .map(|index| &regions[index])
            .filter(|region| !self.is_length_passed(region, &given));
        let unterminated = unterminated.map(|region| region.name.clone()).collect();

        let narrow = |known: Bounds, condition| Bounds {
            certain: terms.and(known.certain, condition),
            perhaps: terms.and(known.perhaps, condition),
        };
        known = narrow(known, terms.all(facts));
        let mut before_fits = known;
        known = narrow(
            known,
            terms.all(
                fits.iter()
                    .filter(|fit| fit.owner == Role::Candidate)
                    .map(|fit| fit.holds),
            ),
        );
        let scope = Scope {
            role: Role::Reference,
            arguments: &reference_arguments,
            memory: &memory,
            assumed: known.perhaps,
            is_bounded,
            is_partial,
        };
        let allowed = self.precondition("c_requires", scope)?;
        known = Bounds {
            certain: terms.and(known.certain, allowed.certain),
            perhaps: allowed.perhaps,
        };
        if widens {
            before_fits = known;
        }

        let mut memories = Both::new(&mut memory, &mut source);
        let mut add_result = |role: Role, what: &str, ty: &Type| {
            self.result_object(memories[role], &format!("the {what} of the {role:?}"), ty)
        };
        let raw_results =
            Both::from_fn(|role| add_result(role, "result", &self.sides[role].call.ty));
        let results = Both::from_fn(|role| match &self.sides[role].result_map {
            Some(map) => add_result(role, "mapped result", &map.ty),
            None => raw_results[role],
        });
        let harness = Harness {
            memory: Both::new(memory, source),
            arguments: Both::new(reference_arguments, arguments),
            raw_results,
            results,
            globals,
            regions,
            mirrors,
            assumed: known.perhaps,
            certain: known.certain,
            fits,
            before_fits: before_fits.certain,
            perhaps_before_fits: before_fits.perhaps,
            is_partial,
        };
        Ok((harness, unterminated))
    }

    fn candidate_inputs<'g>(&'g self, case: &'g Case) -> Checked<Inputs<'g, 'w>> {
        let world = &self.world;
        let side = self.sides.candidate;
        let mut generator = Generator::new(world, case);
        let add = |generator: &mut Generator, id, name: &str, ty: &Type, is_generated: bool| {
            let mut contents = Contents::uninitialised();
            if is_generated {
                generator
                    .value(ty, Name::Root(name), &mut contents, 0)
                    .map_err(|why| self.input_error(why))?;
            }
            generator
                .memory
                .insert(world, id, Object::new(world, world.word(ty.size), contents));
            Checked::Ok(())
        };
        let mut arguments = Vec::new();
        for (index, parameter) in side.parameters.iter().enumerate() {
            arguments.push(world.given(
                &format!("argument {index} of the candidate"),
                parameter.ty.align,
                false,
            ));
            add(
                &mut generator,
                arguments[index],
                &parameter.name,
                &parameter.ty,
                parameter.reach.is_none(),
            )?;
        }
        let mut globals: Vec<Both<ObjectId>> = Vec::new();
        for (index, global) in side.globals.iter().enumerate() {
            let ids =
                Both::try_from_fn(|role| self.locate(role, &self.sides[role].globals[index]))?;
            if globals.iter().any(|earlier| {
                earlier.reference == ids.reference || earlier.candidate == ids.candidate
            }) {
                return Err(self.setup_error(
                    format!("`{}` is bound twice", global.name),
                    "name each global once in `globals(…)`",
                ));
            }
            add(
                &mut generator,
                ids.candidate,
                &global.name,
                &global.ty,
                true,
            )?;
            globals.push(ids);
        }
        // Strings first: a count may be computed from one.
        let mut raw: Vec<_> = side
            .parameters
            .iter()
            .zip(&arguments)
            .filter(|(parameter, _)| parameter.reach.is_some())
            .collect();
        raw.sort_by_key(|(parameter, _)| matches!(parameter.reach, Some(Reach::Elements(_))));
        for (parameter, &id) in raw {
            let address = self.raw_pointer(&mut generator, parameter, &arguments)?;
            generator.memory.insert(
                world,
                id,
                Object::new(
                    world,
                    world.word(parameter.ty.size),
                    Contents::holding(address),
                ),
            );
        }
        Ok(Inputs {
            generator,
            arguments,
            globals,
        })
    }

    fn raw_pointer(
        &self,
        generator: &mut Generator,
        parameter: &keq_ir::Parameter,
        arguments: &[ObjectId],
    ) -> Checked<Value> {
        let (world, terms) = (&self.world, self.world.terms);
        let (TypeKind::Pointer(pointer), Some(reach)) = (&parameter.ty.kind, &parameter.reach)
        else {
            unreachable!("binding checks that only raw pointers have a reach")
        };
        let byte = std::sync::Arc::new(Type {
            name: "u8".into(),
            size: 1,
            align: 1,
            kind: TypeKind::Integer { signed: false },
        });
        let element = if is_empty(&pointer.target) {
            &byte
        } else {
            &pointer.target
        };
        let (size, text) = match reach {
            Reach::NulTerminated
                if element.size == 1
                    && Scalar::of(element, None).is_some_and(|scalar| scalar.is_integer()) =>
            {
                (Size::Any, Some(Text::NulTerminated))
            }
            Reach::NulTerminated => {
                return Err(
                    self.input_error(format!("`{}` is not a pointer to bytes", parameter.name))
                );
            }
            Reach::Elements(expression) => {
                let scalar = Scalar::of(&expression.ty, None).filter(Scalar::is_integer);
                let scalar = scalar.ok_or_else(|| {
                    self.input_error(format!(
                        "the length `{}` is not an integer",
                        expression.text
                    ))
                })?;
                let assumed = terms.all(generator.facts.iter().copied());
                let scope = Scope {
                    role: Role::Candidate,
                    arguments,
                    memory: &generator.memory,
                    assumed,
                    is_bounded: true,
                    is_partial: false,
                };
                let bits = Place::start(world, &self.evaluate_fully("len", expression, scope)?)
                    .number(world, scalar.width);
                // A negative count describes no memory, but is an input all the same.
                let bits = terms.select(
                    scalar.is_negative(terms, bits),
                    terms.constant(0, scalar.width),
                    bits,
                );
                let (count, fits) = scalar.convert(terms, bits, &Scalar::length());
                generator.facts.push(fits);
                (Size::Given(count), None)
            }
        };
        let sequence = Sequence {
            element,
            size,
            text,
            is_writable: pointer.writable,
        };
        Ok(generator
            .region(&sequence, Name::Root(&parameter.name))
            .map_err(|why| self.input_error(why))?
            .0)
    }

    fn evaluate_fully(
        &self,
        option: &str,
        expression: &Expression,
        scope: Scope,
    ) -> Checked<Object> {
        let evaluated = self.evaluate(option, expression, scope)?;
        if !scope.is_partial && !self.is_impossible(evaluated.is_unknown) {
            return Err(self.unsupported(scope.role, &format!("a long loop in `{option}`"), None));
        }
        Ok(evaluated.value)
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
                    ty: ty.into(),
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

    fn precondition(&self, option: &str, scope: Scope) -> Checked<Bounds> {
        let (world, terms) = (&self.world, self.world.terms);
        let Some(expression) = &self.sides[scope.role].precondition else {
            return Ok(Bounds {
                certain: scope.assumed,
                perhaps: scope.assumed,
            });
        };
        let evaluated = self.evaluate(option, expression, scope)?;
        let holds =
            terms.not(world.is_zero(Place::start(world, &evaluated.value).number(world, 8)));
        Ok(Bounds {
            certain: terms.all([scope.assumed, holds, terms.not(evaluated.is_unknown)]),
            perhaps: terms.and(scope.assumed, terms.or(holds, evaluated.is_unknown)),
        })
    }

    /// The values that go to the reference, as one record.
    fn given_arguments(&self, scope: Scope) -> Checked<Object> {
        let world = &self.world;
        let (fields, values): (&[Field], Vec<Object>) = match (
            &self.binding.forwarded,
            &self.sides.candidate.forwarded_arguments,
        ) {
            (Some(fields), Some(expressions)) => (
                fields,
                expressions
                    .iter()
                    .map(|expression| self.evaluate_fully("c_args", expression, scope))
                    .collect::<Checked<_>>()?,
            ),
            _ => (
                &self.binding.parameters.candidate,
                scope
                    .arguments
                    .iter()
                    .map(|&id| self.object(scope.memory, id))
                    .collect(),
            ),
        };
        let mut contents = Contents::uninitialised();
        for (field, value) in fields.iter().zip(&values) {
            contents.copy(
                world,
                world.word(field.bit_offset / 8),
                &value.contents,
                world.word(0),
                value.size,
            );
        }
        let size = fields
            .last()
            .map_or(0, |last| last.bit_offset / 8 + last.ty.size);
        Ok(Object::new(world, world.word(size), contents))
    }

    /// Whether one of the integers in `c_args` is computed from the region's length.
    fn is_length_passed(&self, region: &crate::inputs::Region, given: &Object) -> bool {
        let world = &self.world;
        let mentions_length = |field: &Field| {
            let Some((scalar, length)) = Scalar::of(&field.ty, None).zip(region.length.as_ref())
            else {
                return false;
            };
            let bits = Place::start(world, given)
                .plus(field.bit_offset)
                .number(world, scalar.width);
            world.terms.leaves(&[bits]).contains(&length.key)
        };
        self.binding.forwarded.iter().flatten().any(mentions_length)
    }

    fn translate_all(
        &self,
        translator: &mut Translator,
        given: &Object,
        globals: &[Both<ObjectId>],
    ) -> Checked<Vec<ObjectId>> {
        let world = &self.world;
        let guard = world.terms.truth(true);
        let mut record = Contents::uninitialised();
        let from = Source {
            place: Place::start(world, given),
            name: Name::Root(""),
            guard,
        };
        let widens = translator.widens;
        translator.widens &= self.binding.forwarded.is_none();
        translator
            .members(&self.binding.arguments, from, &mut record, 0)
            .map_err(|why| self.input_error(why))?;
        translator.widens = widens;
        for ((ids, link), index) in globals.iter().zip(&self.binding.globals).zip(0..) {
            let declared = self.sides.map(|side| &side.globals[index]);
            let (object, mut contents) = (
                self.object(translator.source, ids.candidate),
                Contents::uninitialised(),
            );
            let from = Source {
                place: Place::start(world, &object),
                name: Name::Root(&declared.candidate.name),
                guard,
            };
            translator
                .value(link, from, &mut contents, 0)
                .map_err(|why| self.input_error(why))?;
            translator.memory.remove(ids.candidate);
            translator.memory.insert(
                world,
                ids.reference,
                Object::new(world, world.word(declared.reference.ty.size), contents),
            );
        }
        for mirror in &translator.mirrors {
            let region = &translator.regions[mirror.region];
            if translator.shared.contains(&region.object) {
                return Err(self.input_error(format!(
                    "`{}` is passed twice, and the reference lays it out differently",
                    region.name
                )));
            }
        }
        let split = |(index, field): (usize, &Field)| {
            let (size, mut contents) = (world.word(field.ty.size), Contents::uninitialised());
            contents.copy(
                world,
                world.word(0),
                &record,
                world.word(field.bit_offset / 8),
                size,
            );
            let id = world.given(
                &format!("argument {index} of the reference"),
                field.ty.align,
                false,
            );
            translator
                .memory
                .insert(world, id, Object::new(world, size, contents));
            id
        };
        Ok(self
            .binding
            .parameters
            .reference
            .iter()
            .enumerate()
            .map(split)
            .collect())
    }
}
