//! The candidate's inputs: its arguments, its bound globals, and the memory behind raw pointers.

use std::sync::Arc;

use keq_explore::{Contents, End, Guess, Memory, Object, ObjectId, Path, Provenance, Value, Watch};
use keq_ir::{
    BoundGlobal, Enums, Expression, Extent, Fault, GlobalPlace, POINTER_BITS, PointerType, Reach,
    Stop, Symbol, Type, TypeKind,
};

use crate::bind::{Count, Scalar, byte_type, is_empty, pointee};
use crate::both::Both;
use crate::context::{Context, Purpose};
use crate::inputs::expression::{Evaluated, Scope};
use crate::inputs::generate::{Generator, Sequence, Size};
use crate::inputs::{Arrangement, Case, Text};
use crate::name::Name;
use crate::place::Place;
use crate::{Checked, Role};

pub struct Inputs<'g, 'w> {
    pub generator: Generator<'g, 'w>,
    pub arguments: Vec<ObjectId>,
    pub globals: Vec<Both<ObjectId>>,
    /// The paths on which a `len(…)` has no value. The preconditions must rule them out.
    pub failed_lengths: Vec<(&'g Expression, Path)>,
}

impl<'w> Context<'w> {
    pub(crate) fn candidate_inputs<'g>(&'g self, case: &'g Case) -> Checked<Inputs<'g, 'w>> {
        let (world, side) = (&self.world, self.sides.candidate);
        let mut inputs = Inputs {
            generator: Generator::new(world, case),
            arguments: Vec::new(),
            globals: Vec::new(),
            failed_lengths: Vec::new(),
        };
        world.expect_shared_owners(self.shared_owners(case));
        inputs.generator.has_open_enums = side.callers.enums != Enums::Closed;
        inputs.generator.represented = self.binding.represented(self.sides.reference);
        inputs.generator.conjectures = self.conjectures();
        let Arrangement { null, groups, .. } = &case.arrangement;
        let mut raw = groups.clone();
        for (index, parameter) in self.binding.parameters.candidate.iter().enumerate() {
            let (memory, ty) = (&mut inputs.generator.memory, &parameter.ty);
            let id = self.result_object(memory, &format!("argument {index} of the candidate"), ty);
            inputs.arguments.push(id);
            match &side.parameters[index].reach {
                _ if groups.iter().any(|group| group.contains(&index)) => {}
                _ if null.contains(&index) => {
                    self.set_pointer(&mut inputs, index, Value::number(world.word(0)));
                }
                Some(_) => raw.push(vec![index]),
                None => {
                    inputs.generator.parameter = self.covers_real_calls().then_some(index);
                    self.generate(&mut inputs.generator, id, &parameter.name, ty)?;
                    self.watch(&inputs, &[index]);
                }
            }
        }
        for (index, (global, ids)) in side.globals.iter().zip(self.bound_globals()?).enumerate() {
            let is_repeated = |earlier: &Both<ObjectId>| {
                Role::BOTH.iter().any(|&role| earlier[role] == ids[role])
            };
            if inputs.globals.iter().any(is_repeated) {
                let headline = format!("`{}` is bound twice", global.name);
                return Err(self.setup_error(
                    headline,
                    format!(
                        "name each global once in {globals}",
                        globals = self.words().globals
                    ),
                ));
            }
            let input = side.parameters.len() + index;
            inputs.generator.parameter = self.covers_real_calls().then_some(input);
            self.generate(
                &mut inputs.generator,
                ids.candidate,
                &self.binding.globals[index].name,
                &global.ty,
            )?;
            inputs.globals.push(ids);
        }
        while !raw.is_empty() {
            let is_early = |&index: &usize| self.needs_other_pointer(&inputs, index);
            let ready = raw.iter().position(|group| !group.iter().any(is_early));
            if ready.is_none() && !groups.is_empty() {
                let why = format!(
                    "a {len} that is read from memory which overlaps is not supported",
                    len = self.words().len
                );
                return Err(self.input_error(why));
            }
            self.raw_pointers_memory(&mut inputs, &raw.remove(ready.unwrap_or(0)))?;
        }
        // A lemma is about other functions, whose parameters may have the same names.
        if !matches!(self.purpose, Purpose::Trial(Some(_))) {
            self.bound_lengths(&mut inputs.generator);
        }
        Ok(inputs)
    }

    /// The objects of the globals that `globals(…)` binds.
    pub(crate) fn bound_globals(&self) -> Checked<Vec<Both<ObjectId>>> {
        let both =
            |index| Both::try_from_fn(|role| self.locate(role, &self.sides[role].globals[index]));
        (0..self.sides.candidate.globals.len()).map(both).collect()
    }

    fn bound_lengths(&self, generator: &mut Generator) {
        for (name, most) in &self.options.longest {
            let named = generator.regions.iter().filter(|it| it.name == *name);
            let lengths = named.filter_map(|region| region.length.as_ref());
            let shared = generator.windows.iter().filter(|it| it.name == *name);
            let lengths = lengths.chain(shared.flat_map(|it| it.lengths.iter().rev().skip(1)));
            let most = self.world.word(*most);
            (generator.facts)
                .extend(lengths.map(|it| self.world.terms.less_or_equal(it.term, most)));
        }
    }

    fn generate(&self, generator: &mut Generator, id: ObjectId, name: &str, ty: &Type) -> Checked {
        let (world, mut contents) = (&self.world, Contents::uninitialised());
        let generated = generator.value(ty, Name::Root(name), &mut contents, 0);
        generated.map_err(|why| self.input_error(why))?;
        let is_aligned = |align| world.is_aligned(contents.read_at(world, 0, ty.size).bits, align);
        generator
            .facts
            .extend(ty.declaration.address.map(is_aligned));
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
    fn needs_other_pointer(&self, inputs: &Inputs, index: usize) -> bool {
        let reach = &self.sides.candidate.parameters[index].reach;
        let is_early = |path: &Path| {
            matches!(
                path.end,
                End::Stopped(Stop::Undefined(Fault::Uninitialised))
            )
        };
        matches!(reach, Some(Reach::Elements(count)) if self.run_length(inputs, count).is_ok_and(|run| run.failures.iter().any(is_early)))
    }

    /// Makes the memory behind one raw pointer, or behind several that share it.
    fn raw_pointers_memory<'g>(&'g self, inputs: &mut Inputs<'g, 'w>, group: &[usize]) -> Checked {
        let parameters = &self.binding.parameters.candidate;
        let (bytes, case, mut members) = (byte_type(), inputs.generator.case, Vec::new());
        inputs.generator.parameter = self.covers_real_calls().then_some(group[0]);
        let host = case.arrangement.host(group);
        if let Some(first) = self.one_for_all(case, group).filter(|_| host.is_none()) {
            let (id, own) = (inputs.arguments[first], &parameters[first]);
            self.generate(&mut inputs.generator, id, &own.name, &own.ty)?;
            let memory = &mut inputs.generator.memory;
            for &index in group {
                memory.insert(
                    &self.world,
                    inputs.arguments[index],
                    self.object(memory, id),
                );
            }
            self.watch(inputs, group);
            return Ok(());
        }
        for &index in group {
            let sequence = match self.shared_reference(index) {
                Some(pointer) => (inputs.generator)
                    .sequence(pointer, Name::Root(&parameters[index].name))
                    .map_err(|why| self.input_error(why))?,
                None => self.raw_sequence(inputs, index, &bytes)?,
            };
            members.push((parameters[index].name.as_str(), sequence));
        }
        let apart = |one: usize, other: usize| case.keeps_apart([group[one], group[other]]);
        let generator = &mut inputs.generator;
        let addresses = match (host, &members[..]) {
            (Some(ids), _) => self
                .host_type(&inputs.globals, ids)
                .and_then(|ty| generator.within(ids.candidate, &ty, &members, apart)),
            (None, [(name, only)]) => {
                (generator.region(only, Name::Root(name))).map(|(at, _)| vec![at])
            }
            (None, _) => generator.overlapping(&members, apart),
        };
        for (&index, address) in group
            .iter()
            .zip(addresses.map_err(|why| self.input_error(why))?)
        {
            self.set_pointer(inputs, index, address);
        }
        if host.is_none() {
            self.watch(inputs, group);
        }
        Ok(())
    }

    /// What a global that pointers lead into holds, on both sides.
    fn host_type(
        &self,
        bound: &[Both<ObjectId>],
        ids: Both<ObjectId>,
    ) -> Result<Arc<Type>, String> {
        let Some(index) = bound.iter().position(|&it| it == ids) else {
            return Ok(byte_type());
        };
        let (global, types) = (
            &self.binding.globals[index],
            self.sides.map(|side| &side.globals[index].ty),
        );
        (global.link.keeps_bytes() && types.map(|ty| ty.size).is_same())
            .then(|| types.candidate.clone())
            .ok_or_else(|| format!("the sides lay out `{}` differently", global.name))
    }

    fn shared_reference(&self, index: usize) -> Option<&PointerType> {
        let is_raw = self.sides.candidate.parameters[index].reach.is_some();
        match &self.binding.parameters.candidate[index].ty.kind {
            TypeKind::Pointer(it) if !is_raw && it.is_shared_reference() => Some(it),
            _ => None,
        }
    }

    /// The reference that the group's others equal, if they overlap only by being the same: they
    /// lead to one value of one type, or to strings that end in a NUL and whose distance no run sees.
    fn one_for_all(&self, case: &Case, group: &[usize]) -> Option<usize> {
        let is_optional = |&index: &usize| self.shared_reference(index).map(|it| it.optional);
        let first = group.iter().copied().min_by_key(is_optional)?;
        let own = self.shared_reference(first)?;
        let is_whole = |&index: &usize| {
            let name = &self.binding.parameters.candidate[index].name;
            self.shared_reference(index).is_some_and(|it| {
                let is_single = it.extent == Extent::One && Arc::ptr_eq(pointee(it).0, &it.target);
                let is_string = matches!(it.extent, Extent::NulTerminated { .. })
                    || case.terminated.contains(name);
                (it.extent, &it.target) == (own.extent, &own.target)
                    && (is_single || is_string && case.arrangement.is_only_equality)
                    && group.iter().all(|&other| !case.keeps_apart([index, other]))
            })
        };
        group.iter().all(is_whole).then_some(first)
    }

    fn set_pointer(&self, inputs: &mut Inputs, index: usize, address: Value) {
        let (world, ty) = (&self.world, &self.binding.parameters.candidate[index].ty);
        let mut contents = Contents::holding(address);
        let name = &self.binding.parameters.candidate[index].name;
        if let Some(pointer) = self.shared_reference(index)
            && let Count::Stored { at, .. } = pointee(pointer).1
            && let Some(window) = (inputs.generator.windows.iter())
                .find(|it| it.name == *name)
                .cloned()
        {
            if window.is_text {
                inputs.generator.require_no_inner_nul(&window);
            }
            contents.write_at(world, pointer.address_at, address);
            contents.write_at(world, at.cast_unsigned() / 8, Value::number(window.count));
        }
        let object = Object::new(world, world.word(ty.size), contents);
        (inputs.generator.memory).insert(world, inputs.arguments[index], object);
    }

    /// Has the explorer note where the region that was made last could not overlap another.
    fn watch(&self, inputs: &Inputs, group: &[usize]) {
        if let Some(region) = inputs.generator.regions.last()
            && self.sharers().contains(&group[0])
        {
            let watch = Watch {
                parameters: group.to_vec(),
                is_inner: false,
                is_frozen: group.iter().all(|&index| self.is_frozen(index)),
                element: region.element.clone(),
            };
            self.world.watch(region.object, watch);
        }
    }

    fn raw_sequence<'g: 's, 's>(
        &'g self,
        inputs: &mut Inputs<'g, 'w>,
        index: usize,
        bytes: &'s Arc<Type>,
    ) -> Checked<Sequence<'s>> {
        let parameter = &self.binding.parameters.candidate[index];
        let TypeKind::Pointer(pointer) = &parameter.ty.kind else {
            unreachable!("binding checks that only raw pointers have a reach")
        };
        let element = if is_empty(&pointer.target) {
            bytes
        } else {
            &pointer.target
        };
        let is_byte = element.size == 1
            && Scalar::of(element, None).is_some_and(|scalar| scalar.is_integer());
        let reach = &self.sides.candidate.parameters[index].reach;
        let (size, text) = match reach {
            None => (Size::Any, None),
            Some(Reach::Elements(expression)) => (self.given_size(inputs, expression)?, None),
            Some(Reach::Fixed(1)) => (Size::Single, None),
            Some(Reach::Fixed(count)) => (Size::Fixed(*count), None),
            Some(Reach::NulTerminated) if is_byte => (Size::Any, Some(Text::NulTerminated)),
            Some(Reach::NulTerminated) => {
                return Err(
                    self.input_error(format!("`{}` is not a pointer to bytes", parameter.name))
                );
            }
        };
        let is_guessed = self.options.guessed.contains(&parameter.name);
        let align = inputs.generator.case.alignments.get(&index);
        Ok(Sequence {
            element,
            align: align.copied().unwrap_or(element.align),
            size,
            text,
            // `*const` promises nothing, so it is believed only where the reference says the same.
            is_writable: pointer.writable || !self.binding.is_constant_in_reference(parameter),
            is_optional: false,
            guess: match reach {
                None => Some(Guess::Start),
                Some(_) => is_guessed.then_some(Guess::StartAndEnd),
            },
        })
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
        let is_whole = evaluated.failures.is_empty() && world.is_false(evaluated.is_unknown);
        if inputs.generator.lacks_elements() && !is_whole {
            inputs.generator.is_partial = true;
            return Ok(Size::Any);
        }
        self.require_finished(self.words().len, Role::Candidate, &evaluated)?;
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
                let ty = Type::new("an address", 8, 8, TypeKind::Integer { signed: false });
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
                match Place::start(
                    world,
                    &self.evaluate_fully(self.words().globals, &expression, scope)?,
                )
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
