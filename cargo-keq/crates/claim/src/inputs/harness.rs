//! Building a [`Harness`], in the order in which the user's options depend on each other.

use keq_explore::{Contents, Memory, Object, ObjectId, Path};
use keq_ir::{Expression, Field, Type};
use keq_terms::{Term, Terms};

use crate::bind::Scalar;
use crate::both::Both;
use crate::context::{Context, Purpose};
use crate::inputs::expression::{Applied, Evaluated, Scope};
use crate::inputs::translate::{Source, Translator};
use crate::inputs::{Case, Condition, Harness, Region};
use crate::name::Name;
use crate::place::Place;
use crate::{Cause, Checked, Refusal, Role, obstacle};

/// A condition that is known only within bounds.
#[derive(Clone, Copy)]
struct Bounds {
    certain: Term,
    perhaps: Term,
}

impl Bounds {
    fn and(self, terms: &Terms, condition: Term) -> Self {
        Self {
            certain: terms.and(self.certain, condition),
            perhaps: terms.and(self.perhaps, condition),
        }
    }
}

/// What takes a quantifier to say of the inputs.
struct Universal {
    facts: Vec<Term>,
    /// What unrolling has said of short inputs in place of some of those.
    unrolled: Vec<Term>,
}

impl Universal {
    fn supersede(&mut self, terms: &Terms, unrolled: Term, summary: Option<Term>) {
        let Some(summary) = summary else { return };
        let kept = terms.conjuncts(summary);
        let own = terms.conjuncts(unrolled).into_iter();
        self.unrolled.extend(own.filter(|it| !kept.contains(it)));
        self.facts.push(summary);
    }

    /// See [`Harness::throughout`].
    fn beside(&self, terms: &Terms, assumed: Term) -> Term {
        let all = terms.and(assumed, terms.all(self.facts.iter().copied()));
        match self.unrolled.is_empty() {
            true => all,
            false => terms
                .all((terms.conjuncts(all).into_iter()).filter(|it| !self.unrolled.contains(it))),
        }
    }
}

impl Context<'_> {
    /// The case of all inputs, and its harness.
    pub fn whole_case(&self) -> Checked<(Case, Harness)> {
        let (harness, unterminated) = self.build(&Case::default(), false)?;
        let mut case = Case {
            terminated: unterminated.into_iter().collect(),
            ..Case::default()
        };
        self.add_passing(&mut case, &harness)?;
        let harness = if case.terminated.is_empty() && case.alignments.is_empty() {
            Harness {
                open_ended: case.open_ended.clone(),
                ..harness
            }
        } else {
            self.harness(&case)?
        };
        Ok((case, harness))
    }

    pub fn harness(&self, case: &Case) -> Checked<Harness> {
        let (harness, unterminated) = self.build(case, false)?;
        if unterminated.is_empty() {
            return Ok(harness);
        }
        // Strings within a sequence come into being only once its length is known.
        let mut case = case.clone();
        case.terminated.extend(unterminated);
        Ok(self.build(&case, false)?.0)
    }

    /// A harness in which the reference ranges over its own types. Only its `fits` are of use.
    pub(crate) fn widened_harness(&self, case: &Case) -> Checked<Harness> {
        Ok(self.build(case, true)?.0)
    }

    pub(crate) fn input_error(&self, why: String) -> Refusal {
        if self.is_alone() {
            return obstacle(Cause::Unsupported, why, "verify a caller instead");
        }
        self.setup_error(
            why,
            "pair a small adapter function that takes plainer inputs",
        )
    }

    /// Also names the strings that turn out to need a NUL.
    fn build(&self, case: &Case, widens: bool) -> Checked<(Harness, Vec<String>)> {
        let (world, terms) = (&self.world, self.world.terms);
        let inputs = self.candidate_inputs(case)?;
        let lacks_elements = inputs.generator.lacks_elements();
        let (mut source, regions) = (inputs.generator.memory, inputs.generator.regions);
        for (what, why) in inputs.generator.unmade {
            self.note_unmade(what, why);
        }
        let generated = terms.all(inputs.generator.facts);
        let conditions = &inputs.generator.conditions;
        let mut universal = Universal {
            facts: inputs.generator.universal,
            unrolled: Vec::new(),
        };
        let (assumed, mut is_unsure) = self.meet(
            Role::Candidate,
            conditions,
            (&source, inputs.generator.is_partial),
            generated,
            &mut universal,
        );
        let scope = Scope {
            role: Role::Candidate,
            arguments: &inputs.arguments,
            memory: &source,
            assumed,
            is_bounded: (regions.iter()).all(|region| world.as_word(region.count).is_some()),
            is_partial: inputs.generator.is_partial,
        };
        let unmeasured = inputs.failed_lengths.iter().map(|(_, path)| path);
        let scope = self.without(case, unmeasured, scope);
        let scope = self.with_values(case, &self.sides.candidate.precondition, scope)?;
        let skips_requires = widens && self.binding.forwarded.is_none();
        let mut required = self.precondition(
            (!skips_requires).then_some(self.words().requires),
            scope,
            &mut universal,
        )?;
        let forwarded = self.sides.candidate.forwarded_arguments.iter().flatten();
        let assumed = required.perhaps;
        let passable = self.with_values(case, forwarded, Scope { assumed, ..scope })?;
        if passable.assumed != assumed {
            required = required.and(terms, passable.assumed);
        }
        let given = self.given_arguments(Scope {
            assumed: required.perhaps,
            ..scope
        })?;

        let mut translator = Translator::new(self, case, &source, &regions, widens);
        (translator.assumed, translator.lacks_elements) = (required.perhaps, lacks_elements);
        let mut reference_arguments =
            self.translate_all(&mut translator, &given, &inputs.globals)?;
        // Only while no length is pinned can one be seen among the arguments.
        let needs_nul = |&&(index, is_inner): &&(usize, bool)| {
            is_inner
                || (*case == Case::default() && !self.is_length_passed(&regions[index], &given))
        };
        let unterminated = translator.unterminated.iter().filter(needs_nul);
        let unterminated = unterminated
            .map(|&(index, _)| regions[index].name.clone())
            .chain(translator.unterminated_families.clone())
            .collect();
        let Translator {
            mut memory,
            mirrors,
            copies,
            callbacks,
            fits,
            facts,
            blocks,
            lists,
            lent,
            ..
        } = translator;
        let is_partial = scope.is_partial || translator.is_partial;

        let frontier = terms.or(inputs.generator.frontier, translator.frontier);
        let slack = [inputs.generator.slack, translator.slack].concat();
        let for_sizes = Scope {
            assumed: required.perhaps,
            is_partial: scope.is_partial || skips_requires,
            ..scope
        };
        let outputs = self.pass_outputs(case, for_sizes, &mut memory)?;
        reference_arguments.extend(outputs.arguments);

        let before_fits = required.and(terms, terms.and(terms.all(facts), outputs.exist));
        let own_fits = fits.iter().filter(|fit| fit.owner == Role::Candidate);
        let passed = before_fits.and(terms, terms.all(own_fits.map(|fit| fit.holds)));
        let (valid, is_theirs_unsure) = self.meet(
            Role::Reference,
            &translator.conditions,
            (&memory, is_partial),
            passed.perhaps,
            &mut universal,
        );
        is_unsure = terms.any([is_unsure, is_theirs_unsure, frontier]);
        let passed = Bounds {
            certain: terms.all([passed.certain, valid, terms.not(is_unsure)]),
            perhaps: valid,
        };
        let before_fits = Bounds {
            certain: terms.and(before_fits.certain, terms.not(is_unsure)),
            ..before_fits
        };
        let scope = Scope {
            role: Role::Reference,
            arguments: &reference_arguments,
            memory: &memory,
            assumed: passed.perhaps,
            // Without `requires`, it may fail on inputs that the user never meant it for.
            is_partial: is_partial || skips_requires,
            ..scope
        };
        let scope = self.with_values(case, &self.sides.reference.precondition, scope)?;
        for mirror in &mirrors {
            if let Some(watch) = world.watch_of(regions[mirror.region].object) {
                world.watch(mirror.object, watch);
            }
        }
        let allowed = self.precondition(Some(self.words().c_requires), scope, &mut universal)?;
        let mut known = Bounds {
            certain: terms.and(passed.certain, allowed.certain),
            ..allowed
        };
        let mut before_fits = if widens { known } else { before_fits };
        if inputs.generator.is_partial && self.binding.forwarded.is_some() && !widens {
            // `c_args` may have read what is missing, so nothing that follows from it holds.
            known = Bounds {
                certain: terms.truth(false),
                ..required
            };
            before_fits = known;
            universal.facts.clear();
        }
        for (expression, mut path) in inputs.failed_lengths.into_iter().filter(|_| !widens) {
            path.condition = terms.and(path.condition, known.perhaps);
            self.rule_out(self.words().len, expression, Role::Candidate, &path)?;
        }

        let [raw_results, results] = self.add_results(Both::new(&mut memory, &mut source));
        let outputs = self.add_output_values(&outputs.targets, &mut source);
        let mut harness = Harness {
            memory: Both::new(memory, source),
            arguments: Both::new(reference_arguments, inputs.arguments),
            raw_results,
            results,
            outputs,
            globals: inputs.globals,
            regions,
            windows: inputs.generator.windows,
            non_null_callbacks: inputs.generator.non_null_callbacks,
            arrangement: case.arrangement.clone(),
            open_ended: case.open_ended.clone(),
            mirrors,
            copies,
            callbacks,
            callback_parts: Vec::new(),
            blocks,
            lists,
            lent,
            slack,
            frontier,
            scalars: inputs.generator.scalars,
            assumed: known.perhaps,
            throughout: universal.beside(terms, known.perhaps),
            universal: terms.all(universal.facts),
            certain: known.certain,
            fits,
            before_fits: before_fits.certain,
            perhaps_before_fits: before_fits.perhaps,
            is_partial,
        };
        self.expose(&harness);
        self.lend(&mut harness)?;
        Ok((harness, unterminated))
    }

    /// Two bits: `known` holds and no condition is seen to fail; and one was not followed to its end.
    fn meet(
        &self,
        role: Role,
        conditions: &[Condition],
        (memory, is_partial): (&Memory, bool),
        mut known: Term,
        universal: &mut Universal,
    ) -> (Term, Term) {
        let (world, terms) = (&self.world, self.world.terms);
        let mut is_unsure = terms.truth(false);
        for Condition {
            expression,
            value,
            count,
            guard,
        } in conditions
        {
            let Some(expression) = expression else {
                is_unsure = terms.or(is_unsure, *guard);
                continue;
            };
            let value = (Place::start(world, &value.0).plus(value.1), &*value.2);
            let applied = self.apply(role, expression, memory, value, terms.and(known, *guard));
            // In partial memory a fault says nothing about the expression.
            let is_unknown = |it: &Applied| {
                terms.or(it.is_unknown, terms.and(it.fails, terms.truth(is_partial)))
            };
            let may_hold = |applied: &Applied| {
                let holds = count.map_or(applied.holds(terms), |count| {
                    let (computed, fails) = applied.as_count(terms);
                    terms.and(terms.equal(computed, count), terms.not(fails))
                });
                world.implies(*guard, terms.or(holds, is_unknown(applied)))
            };
            universal.supersede(
                terms,
                may_hold(&applied),
                applied.summary.as_deref().map(may_hold),
            );
            known = terms.and(known, may_hold(&applied));
            is_unsure = terms.or(is_unsure, terms.and(*guard, is_unknown(&applied)));
        }
        (known, is_unsure)
    }

    /// Where pointers are null or overlap, the inputs on which an option fails are left out.
    fn without<'s, 'p>(
        &self,
        case: &Case,
        failures: impl IntoIterator<Item = &'p Path>,
        scope: Scope<'s>,
    ) -> Scope<'s> {
        let terms = self.world.terms;
        let failures = (failures.into_iter()).filter(|path| case.arrangement.leaves_out(path));
        let fails = terms.any(failures.map(|path| path.condition));
        let assumed = terms.and(scope.assumed, terms.not(fails));
        Scope { assumed, ..scope }
    }

    /// [`Self::without`] the failures of these expressions.
    pub(crate) fn with_values<'s, 'e>(
        &self,
        case: &Case,
        expressions: impl IntoIterator<Item = &'e Expression>,
        mut scope: Scope<'s>,
    ) -> Checked<Scope<'s>> {
        if !(case.arrangement.is_plain() || scope.is_partial) {
            for expression in expressions {
                scope = self.without(
                    case,
                    &self.run_expression(expression, scope)?.failures,
                    scope,
                );
            }
        }
        Ok(scope)
    }

    /// The objects that the functions write their results to, and those that are compared.
    fn add_results(&self, mut memories: Both<&mut Memory>) -> [Both<ObjectId>; 2] {
        let mut add_result = |role: Role, what: &str, ty: &Type| {
            self.result_object(memories[role], &format!("the {what} of the {role:?}"), ty)
        };
        let raw_results =
            Both::from_fn(|role| add_result(role, "result", &self.sides[role].call.ty));
        let results = Both::from_fn(|role| match &self.sides[role].result_map {
            Some(map) => add_result(role, "mapped result", &map.ty),
            None => raw_results[role],
        });
        [raw_results, results]
    }

    fn precondition(
        &self,
        option: Option<&str>,
        scope: Scope,
        universal: &mut Universal,
    ) -> Checked<Bounds> {
        let (world, terms) = (&self.world, self.world.terms);
        let Some((option, expression)) = option.zip(self.sides[scope.role].precondition.as_ref())
        else {
            let known = match (self.purpose, scope.role) {
                (Purpose::Trial(Some(claim)), Role::Candidate) => {
                    let arguments = scope
                        .arguments
                        .iter()
                        .map(|&id| self.object(scope.memory, id));
                    terms.and(
                        scope.assumed,
                        claim.premise(world, &Vec::from_iter(arguments)),
                    )
                }
                _ => scope.assumed,
            };
            return Ok(Bounds {
                certain: known,
                perhaps: known,
            });
        };
        let evaluated = self.evaluate(option, expression, scope)?;
        let bounds = |evaluated: &Evaluated| {
            let value = Place::start(world, &evaluated.value).read(world, 8);
            let holds = terms.not(world.is_zero(world.address(value)));
            let failures = evaluated.failures.iter().map(|it| it.condition);
            let unknowns = [evaluated.is_unknown, terms.not(world.is_initialised(value))];
            let is_unknown = terms.any(failures.chain(unknowns));
            Bounds {
                certain: terms.all([scope.assumed, holds, terms.not(is_unknown)]),
                perhaps: terms.and(scope.assumed, terms.or(holds, is_unknown)),
            }
        };
        let summary = evaluated.summary.as_deref().map(|it| bounds(it).perhaps);
        universal.supersede(terms, bounds(&evaluated).perhaps, summary);
        Ok(bounds(&evaluated))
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
                    .map(|expression| self.evaluate_fully(self.words().c_args, expression, scope))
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
    fn is_length_passed(&self, region: &Region, given: &Object) -> bool {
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
            is_argument: true,
        };
        let widens = translator.widens;
        translator.widens &= self.binding.forwarded.is_none();
        translator
            .members(&self.binding.arguments, from, &mut record, 0)
            .map_err(|why| self.input_error(why))?;
        translator.widens = widens;
        for ((ids, global), index) in globals.iter().zip(&self.binding.globals).zip(0..) {
            let size = world.word(self.sides.reference.globals[index].ty.size);
            let (object, mut contents) = (
                self.object(translator.source, ids.candidate),
                Contents::uninitialised(),
            );
            let from = Source {
                place: Place::start(world, &object),
                name: Name::Root(&global.name),
                guard,
                is_argument: false,
            };
            translator
                .value(&global.link, from, &mut contents, 0)
                .map_err(|why| self.input_error(why))?;
            translator.memory.remove(ids.candidate);
            translator
                .memory
                .insert(world, ids.reference, Object::new(world, size, contents));
        }
        for ids in translator.case.arrangement.hosts.values() {
            if !globals.contains(ids) {
                let object = self.object(translator.source, ids.candidate);
                translator.memory.remove(ids.candidate);
                translator.memory.insert(world, ids.reference, object);
            }
        }
        translator
            .check_aliases()
            .map_err(|why| self.input_error(why))?;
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
