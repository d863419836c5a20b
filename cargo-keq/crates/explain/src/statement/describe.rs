//! Writing down what a proven pair states.

use std::collections::BTreeMap;

use keq_budget::Budget;
use keq_claim::bind::has_pointers;
use keq_claim::inputs::{
    Arrangement, Case, Generator, Harness, Scope, Text, argument_expressions, counts,
};
use keq_claim::name::Name;
use keq_claim::place::Place;
use keq_claim::{Both, Context, Pair, Purpose, Role, Subject};
use keq_explore::{Contents, End, Object};
use keq_ir::{Expression, Stop, Symbol};
use keq_solver::Session;
use keq_terms::{Reading, Term};

use crate::statement::digest::Digest;
use crate::statement::shape::Shaper;
use crate::statement::values::Values;
use crate::statement::{CODE, Computed, Shape, Stated, Statement, representations};

/// A larger formula is replaced by the digest of its code.
const MOST_TERMS: usize = 2000;
/// Beside such a digest, this many of a condition's conjuncts of at most this size are kept.
const MOST_KEPT: usize = 32;
/// A statement gets one in so many parts of the pair's work, so that it does not cost the proof.
const WORK_PARTS: u32 = 4;
/// The input of `returns`. No C global has this name.
const RESULT: &str = "$return";

/// `None` if the pair's inputs cannot be built within that.
pub fn describe(pair: &Pair) -> Option<Stated> {
    let mut side = pair.candidate.side.clone();
    let parameters = side.parameters.iter_mut().enumerate();
    let parameters =
        parameters.map(|(index, own)| std::mem::replace(&mut own.name, format!("${index}")));
    let parameters = Vec::from_iter(parameters);
    for (own, theirs) in side.globals.iter_mut().zip(&pair.reference.side.globals) {
        own.name = format!("${}", theirs.name);
    }
    let subjects = Both::new(
        pair.reference,
        Subject {
            side: &side,
            ..pair.candidate
        },
    );
    let (terms, budget) = (
        Session::default(),
        Budget::new(pair.options.work() / WORK_PARTS),
    );
    // It names the parameters as they are written, and is an assumption of its own.
    let mut options = pair.options.clone();
    options.disjoint.clear();
    let context = Context::new(&terms, subjects, &options, Purpose::Verdict, budget).ok()?;
    let (case, harness) = context.whole_case().ok()?;
    let describer = Describer {
        context: &context,
        harness: &harness,
    };
    let preconditions = [("requires", &side), ("c_requires", pair.reference.side)];
    let preconditions = preconditions.into_iter().filter_map(|(option, side)| {
        Some(format!("{option} = {}", side.precondition.as_ref()?.text))
    });
    let statement = Statement {
        parameters,
        preconditions: preconditions.collect(),
        inputs: describer.inputs(),
        condition: describer.condition()?,
        arrangements: arrangements(&context, &case)?,
        len: describer.lengths(),
        c_args: (side.forwarded_arguments.as_ref()).map(|all| describer.arguments(all)),
        returns: side
            .result_map
            .as_ref()
            .map(|map| describer.result_map(map)),
        out: describer.outputs(),
        represents: representations::describe(&context.binding.represented(pair.reference.side)),
    };
    let mut assumptions = context.assumptions(Some(&harness));
    assumptions.retain(keq_claim::assumptions::Assumption::is_about_inputs);
    // No path has touched a global yet.
    assumptions.push(keq_claim::assumptions::Assumption::ApartFromGlobals);
    let assumptions = (assumptions.iter())
        .map(|it| statement.with_names(&crate::assumptions::sentence(&context, it)));
    Some(Stated {
        assumptions: assumptions.collect(),
        statement,
    })
}

/// The condition for each way in which raw pointers may be null, or two of them overlap.
fn arrangements(context: &Context, whole: &Case) -> Option<BTreeMap<String, String>> {
    let pairs = |all: &[usize]| {
        let later = |(at, &one): (usize, &usize)| {
            Vec::from_iter(all[at + 1..].iter().map(|&other| [one, other]))
        };
        Vec::from_iter(all.iter().enumerate().flat_map(later))
    };
    let (nullable, mut all) = (context.nullable_pointers(), Vec::new());
    all.extend((nullable.iter()).map(|&one| (format!("`${one}` is null"), vec![one], Vec::new())));
    for [a, b] in pairs(&nullable) {
        all.push((
            format!("`${a}` and `${b}` are null"),
            vec![a, b],
            Vec::new(),
        ));
    }
    for [a, b] in pairs(&context.raw_pointers()) {
        let overlap = (
            format!("`${a}` and `${b}` overlap"),
            Vec::new(),
            vec![vec![a, b]],
        );
        all.extend((!whole.keeps_apart([a, b])).then_some(overlap));
    }
    let mut conditions = BTreeMap::new();
    for (words, null, groups) in all {
        let mut case = whole.clone();
        case.arrangement = Arrangement {
            null,
            groups,
            ..Arrangement::default()
        };
        match &context.harness(&case) {
            Ok(harness) if context.world.is_false(harness.assumed) => {}
            Ok(harness) => {
                _ = conditions.insert(words, Describer { context, harness }.condition()?)
            }
            // The proof has had no need to build this one.
            Err(_) if !context.world.is_spent() => _ = conditions.insert(words, "1:1".to_owned()),
            Err(_) => return None,
        }
    }
    Some(conditions)
}

struct Describer<'d, 'c> {
    context: &'d Context<'c>,
    harness: &'d Harness,
}

impl<'c> Describer<'_, 'c> {
    fn inputs(&self) -> Shape {
        let side = self.context.sides.candidate;
        let mut shaper = Shaper {
            has_offsets: side.forwarded_arguments.is_some(),
            ..Shaper::default()
        };
        let parameters = side.parameters.iter().map(|own| (&own.name, &own.ty));
        for (name, ty) in parameters.chain(side.globals.iter().map(|own| (&own.name, &own.ty))) {
            shaper.value(ty, Name::Root(name));
        }
        for region in &self.harness.regions {
            if let (
                Some(
                    Text::NulTerminated
                    | Text::Utf8 {
                        is_terminated: true,
                    },
                ),
                Some(form),
            ) = (region.text, shaper.shape.get_mut(&region.name))
            {
                *form += ", ended by its only NUL";
            }
        }
        shaper.shape
    }

    fn text(&self, term: Term) -> Option<String> {
        let terms = self.context.world.terms;
        terms
            .size_at_most(&[term], MOST_TERMS)
            .then(|| terms.to_text(term))?
    }

    /// One bit that stands for whatever these expressions, and both sides' types, decide.
    fn code<'e>(&self, expressions: impl IntoIterator<Item = (Role, &'e Expression)>) -> Term {
        let (world, mut digest) = (&self.context.world, Digest::default());
        for side in Role::BOTH.map(|role| self.context.sides[role]) {
            digest.add_types(Vec::from_iter(side.parameters.iter().map(|own| &own.ty)));
            digest.add_types(Vec::from_iter(side.globals.iter().map(|own| &own.ty)));
        }
        for (role, expression) in expressions {
            let program = world.program(role.program());
            let entry = program.find_function(&expression.entry);
            digest.add_types((role, &expression.ty));
            digest.add_code(program, entry.map(Symbol::Function));
        }
        (world.terms).variable(&format!("{CODE}{}", digest.finish()), 1, Reading::Bool)
    }

    fn condition(&self) -> Option<String> {
        let (context, terms) = (self.context, self.context.world.terms);
        let Harness {
            assumed,
            certain,
            is_partial,
            ..
        } = *self.harness;
        // The types alone decide which of the missing elements can be passed.
        let elements = if is_partial {
            self.code([])
        } else {
            terms.truth(true)
        };
        let exact = self.text(terms.and(certain, elements));
        let exact = exact.filter(|_| context.is_impossible(terms.and(assumed, terms.not(certain))));
        exact.or_else(|| {
            let side = context.sides.candidate;
            let own = argument_expressions(side);
            let preconditions = Role::BOTH
                .into_iter()
                .filter_map(|role| Some((role, context.sides[role].precondition.as_ref()?)));
            let links = context.binding.represented(context.sides.reference);
            let invariants = links.iter().flat_map(|link| {
                Role::BOTH.map(|role| Some((role, link.invariants[role].as_ref()?)))
            });
            let own = own.map(|own| (Role::Candidate, own));
            let code = self.code(own.chain(preconditions).chain(invariants.flatten()));
            // They follow from the code, and let a later condition without any code cover this one.
            let conjuncts = terms.conjuncts(assumed).into_iter();
            let small = conjuncts.filter(|&conjunct| terms.size_at_most(&[conjunct], MOST_KEPT));
            self.text(terms.all(small.take(MOST_KEPT).chain([elements, code])))
        })
    }

    /// The formulas for `values`, or failing that for the code of `expressions`.
    fn formulas<'e>(
        &self,
        values: Option<BTreeMap<String, Term>>,
        expressions: impl IntoIterator<Item = &'e Expression>,
    ) -> BTreeMap<String, String> {
        let write = |values: BTreeMap<String, Term>| {
            let texts = values
                .into_iter()
                .map(|(name, term)| Some((name, self.text(term)?)));
            texts.collect::<Option<_>>()
        };
        values.and_then(write).unwrap_or_else(|| {
            let code = self.code(expressions.into_iter().map(|own| (Role::Candidate, own)));
            let text = self.text(code).expect("a variable has a text");
            BTreeMap::from([(CODE.trim().to_owned(), text)])
        })
    }

    fn scope(&self) -> Scope<'_> {
        let harness = self.harness;
        Scope {
            role: Role::Candidate,
            arguments: &harness.arguments.candidate,
            memory: &harness.memory.candidate,
            assumed: harness.assumed,
            is_bounded: harness.open_lengths(&self.context.world).next().is_none(),
            is_partial: false,
        }
    }

    fn values(&self) -> Values<'_, 'c> {
        Values {
            context: self.context,
            memory: &self.harness.memory.candidate,
            terms: BTreeMap::new(),
        }
    }

    fn lengths(&self) -> Option<Computed> {
        let side = self.context.sides.candidate;
        let texts = Vec::from_iter(counts(side).map(|(_, count)| count.text.as_str()));
        let values = counts(side).map(|(name, _)| {
            let region = self.harness.regions.iter().find(|own| own.name == *name)?;
            Some((name.clone(), region.count))
        });
        (!texts.is_empty()).then(|| Computed {
            text: texts.join(", "),
            inputs: Shape::new(),
            values: self.formulas(values.collect(), counts(side).map(|(_, count)| count)),
        })
    }

    fn arguments(&self, expressions: &[Expression]) -> Computed {
        let (context, mut values) = (self.context, self.values());
        let added = expressions
            .iter()
            .enumerate()
            .try_for_each(|(index, expression)| {
                (!self.harness.is_partial).then_some(())?;
                let evaluated = context
                    .evaluate(self.context.words().c_args, expression, self.scope())
                    .ok()?;
                context.is_impossible(evaluated.is_unknown).then_some(())?;
                let place = Place::start(&context.world, &evaluated.value);
                values.add(index.to_string(), &expression.ty, place)
            });
        let texts = Vec::from_iter(expressions.iter().map(|own| own.text.as_str()));
        Computed {
            text: format!("({})", texts.join(", ")),
            inputs: Shape::new(),
            values: self.formulas(added.map(|()| values.terms), expressions),
        }
    }

    /// The size of each parameter's memory, and the code of the closures.
    fn outputs(&self) -> Option<Computed> {
        let (context, harness) = (self.context, self.harness);
        let all = &context.sides.candidate.outputs.values;
        let sizes = (context.binding.outputs.iter().zip(&harness.outputs)).map(|(link, ids)| {
            let size = context
                .object(&harness.memory.reference, ids.reference)
                .size;
            (!harness.is_partial).then(|| (link.name.clone(), size))
        });
        let capacities = all.iter().flat_map(|it| &it.capacity);
        let mut values = self.formulas(sizes.collect(), capacities.map(|it| &it.expression));
        for (index, map) in all.iter().map(|it| &it.value.expression).enumerate() {
            let code = (!map.text.is_empty()).then(|| self.formulas(None, [map]));
            values.extend(
                code.into_iter()
                    .flatten()
                    .map(|(_, text)| (index.to_string(), text)),
            );
        }
        (!all.is_empty()).then(|| Computed {
            text: Vec::from_iter(all.iter().map(|it| it.text.as_str())).join(", "),
            inputs: Shape::new(),
            values,
        })
    }

    fn result_map(&self, map: &Expression) -> Computed {
        let mut shaper = Shaper {
            has_values: true,
            ..Shaper::default()
        };
        shaper.value(&self.context.sides.candidate.call.ty, Name::Root(RESULT));
        Computed {
            text: map.text.clone(),
            inputs: shaper.shape,
            values: self.formulas(self.map_any_result(map), [map]),
        }
    }

    /// What `returns` makes of any result, with anything behind the arguments.
    fn map_any_result(&self, map: &Expression) -> Option<BTreeMap<String, Term>> {
        let (context, harness) = (self.context, self.harness);
        let (world, terms) = (&context.world, context.world.terms);
        let side = context.sides.candidate;
        // Generated pointers never lead into each other's memory, as those that a function writes may.
        let written = harness.regions.iter().map(|region| &region.element);
        let mut written = written.chain(side.globals.iter().map(|global| &global.ty));
        if has_pointers(&side.call.ty) || written.any(|ty| has_pointers(ty)) {
            return None;
        }
        let (case, mut contents) = (Case::default(), Contents::uninitialised());
        let mut generator = Generator::new(world, &case);
        (generator.value(&side.call.ty, Name::Root(RESULT), &mut contents, 0)).ok()?;
        let (result, mut memory) = (
            harness.raw_results.candidate,
            harness.memory.candidate.clone(),
        );
        let object = Object::new(world, world.word(side.call.ty.size), contents);
        memory.insert(world, result, object);
        let is_valid = terms.all(generator.facts);
        let scope = Scope {
            arguments: &[&[result], &harness.arguments.candidate[..]].concat(),
            memory: &memory,
            assumed: is_valid,
            ..self.scope()
        };
        let evaluated = context.run_expression(map, scope).ok()?;
        let mut gives_value = is_valid;
        let failures = evaluated.failures.iter();
        for path in failures.filter(|path| !context.is_impossible(path.condition)) {
            matches!(path.end, End::Stopped(Stop::Abort(_))).then_some(())?;
            gives_value = terms.and(gives_value, terms.not(path.condition));
        }
        context.is_impossible(evaluated.is_unknown).then_some(())?;
        let mut values = self.values();
        values.add(
            "value".to_owned(),
            &map.ty,
            Place::start(world, &evaluated.value),
        )?;
        for term in values.terms.values_mut() {
            *term = terms.select(gives_value, *term, terms.constant(0, terms.width(*term)));
        }
        values.terms.insert("has a value".to_owned(), gives_value);
        Some(values.terms)
    }
}
