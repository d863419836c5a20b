//! When two sides that have both returned differ: in their results, or in the memory that they leave.

use keq_explore::{Memory, Object, ObjectId, Origin, Value};
use keq_ir::{Mutability, POINTER_BITS};
use keq_terms::{Reading, Term};

use crate::bind::{Count, Elements, Link, PointerLink, Scalar, Tag, VariantLink};
use crate::both::Both;
use crate::context::Context;
use crate::inputs::{Harness, MOST_SPELLED_OUT_ELEMENTS};
use crate::place::{Name, Place};
use crate::{Reason, Role};

/// One way in which the sides may differ.
#[derive(Clone)]
pub(crate) struct Mismatch {
    pub reason: Reason,
    pub place: String,
    pub when: Term,
    pub values: Both<Shown>,
    /// It is a write to a global that is not bound, which says least about what is wrong.
    pub is_stray: bool,
}

/// A value to show in a report.
#[derive(Clone)]
pub(crate) enum Shown {
    Scalar(Scalar, Value),
    Pointer(Value),
    Variant(Vec<(Term, String)>),
    Text(String),
}

/// Every way in which two outcomes may differ.
#[derive(Default)]
pub(crate) struct Comparison {
    pub mismatches: Vec<Mismatch>,
    /// When agreement cannot be judged, and why, as a sentence.
    pub doubts: Vec<(Term, String)>,
}

pub(crate) struct Comparer<'c, 'w> {
    pub context: &'c Context<'w>,
    pub harness: &'c Harness,
    pub memory: Both<&'c Memory>,
    /// Everything is constant, so that the first differing element can be named however far it is.
    pub is_concrete: bool,
    pub found: Comparison,
}

/// Two values to compare.
#[derive(Clone, Copy)]
struct Subject<'s> {
    places: Both<Place<'s>>,
    name: Name<'s>,
    reason: Reason,
    /// One bit: they exist.
    guard: Term,
}

impl Comparer<'_, '_> {
    pub fn compare_results(&mut self) {
        self.objects(
            &self.context.binding.result,
            self.harness.results,
            Name::Root("the result"),
            Reason::Result,
        );
    }

    pub fn compare_memory(&mut self) {
        let (context, harness) = (self.context, self.harness);
        let world = &context.world;
        for (index, region) in harness.regions.iter().enumerate() {
            let (ids, elements) = harness.views(index);
            let objects = Both::from_fn(|role| context.object(self.memory[role], ids[role]));
            if ids.is_same()
                && objects
                    .reference
                    .contents
                    .is_same(&objects.candidate.contents)
            {
                continue;
            }
            let (root, places) = (
                Name::Root(&region.name),
                objects.as_ref().map(|object| Place::start(world, object)),
            );
            let subject = Subject {
                places,
                name: root,
                reason: Reason::Memory,
                guard: region.is_present,
            };
            if region.is_single {
                self.value(
                    &elements.link,
                    Subject {
                        name: Name::Target(&root),
                        ..subject
                    },
                );
            } else {
                self.sequence(&elements, region.count, subject);
            }
            // The reference can see a string's NUL, which the candidate has no way to change.
            if ids.is_same() && objects.reference.size != objects.candidate.size {
                let end = places
                    .reference
                    .element(world, objects.candidate.size, 1)
                    .read(world, 8);
                let when = world.terms.and(
                    region.is_present,
                    world.terms.not(world.is_zero(world.address(end))),
                );
                let values = Both::new("overwritten", "kept").map(|text| Shown::Text(text.into()));
                self.report(
                    Reason::Memory,
                    || format!("the NUL after {}", region.name),
                    when,
                    || values,
                );
            }
        }
        for ((ids, link), declared) in harness
            .globals
            .iter()
            .zip(&context.binding.globals)
            .zip(&context.sides.candidate.globals)
        {
            self.objects(link, *ids, Name::Root(&declared.name), Reason::Memory);
        }
        let bound = self.found.mismatches.len();
        self.unbound_globals();
        for mismatch in &mut self.found.mismatches[bound..] {
            mismatch.is_stray = true;
        }
    }

    fn unbound_globals(&mut self) {
        let (context, world) = (self.context, &self.context.world);
        for (id, global, before) in world.mutable_globals() {
            let is_bound = self.harness.binds(id);
            let Some(role) = Role::BOTH.into_iter().find(|role| matches!(world.origin(id), Origin::Global(program, _) if program == role.program())) else {
                continue;
            };
            let after = context.object(self.memory[role], id);
            if is_bound
                || global.mutability != Mutability::Mutable
                || world.is_false(after.is_written)
            {
                continue;
            }
            let before = self.harness.memory[role]
                .get(world, id)
                .ok()
                .flatten()
                .unwrap_or(before);
            let mut objects = Both::twice(&before);
            objects[role] = &after;
            let size = global.contents.values.len() as u64;
            let unit = if matches!(size, 2 | 4 | 8) { size } else { 1 };
            let (root, elements) = (Name::Root(&global.name), Elements::unsigned(unit));
            let places = objects.map(|object| Place::start(world, object));
            let subject = Subject {
                places,
                name: root,
                reason: Reason::Memory,
                guard: world.terms.truth(true),
            };
            if unit == size {
                self.value(&elements.link, subject);
            } else {
                self.sequence(&elements, before.size, subject);
            }
            let why = format!(
                "{} writes to the global `{}`, which `globals(…)` does not bind",
                context.title(role),
                global.name
            );
            self.found.doubts.push((after.is_written, why));
        }
    }

    fn objects(&mut self, link: &Link, ids: Both<ObjectId>, name: Name, reason: Reason) {
        let world = &self.context.world;
        let objects = Both::from_fn(|role| self.context.object(self.memory[role], ids[role]));
        let places = objects.as_ref().map(|object| Place::start(world, object));
        self.value(
            link,
            Subject {
                places,
                name,
                reason,
                guard: world.terms.truth(true),
            },
        );
    }

    pub fn report(
        &mut self,
        reason: Reason,
        place: impl FnOnce() -> String,
        when: Term,
        values: impl FnOnce() -> Both<Shown>,
    ) {
        let is_settled = self.is_concrete && !self.found.mismatches.is_empty();
        if !self.context.world.is_false(when) && !is_settled {
            self.found.mismatches.push(Mismatch {
                reason,
                place: place(),
                when,
                values: values(),
                is_stray: false,
            });
        }
    }

    fn differ(&mut self, subject: Subject, when: Term, values: impl FnOnce() -> Both<Shown>) {
        self.report(
            subject.reason,
            || subject.name.to_string(),
            self.context.world.terms.and(subject.guard, when),
            values,
        );
    }

    fn value(&mut self, link: &Link, subject: Subject) {
        let world = &self.context.world;
        match link {
            Link::Scalar { sides, by_bits } => self.scalar(sides, *by_bits, subject),
            Link::Record(members) => {
                for member in members {
                    let places = Both::from_fn(|role| subject.places[role].plus(member.at[role]));
                    self.value(
                        &member.link,
                        Subject {
                            places,
                            name: Name::Field(&subject.name, &member.name),
                            ..subject
                        },
                    );
                }
            }
            Link::Array { count, elements } => self.sequence(elements, world.word(*count), subject),
            Link::Variants { tags, variants } => self.variants(*tags, variants, subject),
            Link::Pointer(pointer) => self.pointer(pointer, subject),
        }
    }

    fn scalar(&mut self, types: &Both<Scalar>, by_bits: bool, subject: Subject) {
        let (world, terms) = (&self.context.world, self.context.world.terms);
        let values = Both::from_fn(|role| subject.places[role].read(world, types[role].width));
        let bits = values.map(|value| world.address(value));
        let is_equal = if by_bits {
            terms.equal(bits.reference, bits.candidate)
        } else {
            types
                .reference
                .equals(terms, bits.reference, &types.candidate, bits.candidate)
        };
        let agree = self.agree_with_gaps(values, is_equal);
        self.differ(subject, terms.not(agree), || {
            Both::from_fn(|role| Shown::Scalar(types[role].clone(), values[role]))
        });
    }

    /// Values agree if both are whole and equal, or if they have the same gaps and the same bits beside.
    fn agree_with_gaps(&self, values: Both<Value>, is_equal: Term) -> Term {
        let (world, terms) = (&self.context.world, self.context.world.terms);
        if values.reference.uninitialised.is_none() && values.candidate.uninitialised.is_none() {
            return is_equal;
        }
        let are_whole = terms.and(
            world.is_initialised(values.reference),
            world.is_initialised(values.candidate),
        );
        let gaps = values.map(|value| world.gaps(value));
        let are_alike = if terms.width(gaps.reference) == terms.width(gaps.candidate) {
            let differing = terms.xor(
                world.address(values.reference),
                world.address(values.candidate),
            );
            terms.and(
                terms.equal(gaps.reference, gaps.candidate),
                world.is_zero(terms.and(differing, terms.not(gaps.reference))),
            )
        } else {
            terms.and(
                world.is_zero(terms.not(gaps.reference)),
                world.is_zero(terms.not(gaps.candidate)),
            )
        };
        terms.select(are_whole, is_equal, are_alike)
    }

    fn sequence(&mut self, elements: &Elements, count: Term, subject: Subject) {
        let (world, terms) = (&self.context.world, self.context.world.terms);
        let most = terms.range(count).1;
        // One arbitrary index stands for all: the solver picks the one at which they differ.
        let indices: Vec<_> = if most <= MOST_SPELLED_OUT_ELEMENTS.into()
            || (self.is_concrete && terms.as_constant(count).is_some())
        {
            (0..most as u64)
                .map(|index| (Some(index), world.word(index)))
                .collect()
        } else {
            let width = u128::BITS - most.leading_zeros();
            vec![(
                None,
                terms.zero_extend(
                    terms.variable(
                        &format!("an index into {}", subject.name),
                        width,
                        Reading::Unsigned,
                    ),
                    POINTER_BITS,
                ),
            )]
        };
        for (number, index) in indices {
            if self.is_concrete && !self.found.mismatches.is_empty() {
                return;
            }
            let places = Both::from_fn(|role| {
                subject.places[role].element(world, index, elements.strides[role])
            });
            let guard = terms.and(subject.guard, terms.less(index, count));
            self.value(
                &elements.link,
                Subject {
                    places,
                    name: Name::Element(&subject.name, number),
                    guard,
                    ..subject
                },
            );
        }
    }

    fn variants(&mut self, tags: Both<Tag>, variants: &[VariantLink], subject: Subject) {
        let (world, terms) = (&self.context.world, self.context.world.terms);
        let chosen = Both::from_fn(|role| {
            let own: Vec<_> = variants.iter().map(|variant| variant.tags[role]).collect();
            subject.places[role].variants(world, tags[role], &own)
        });
        let in_both: Vec<_> = chosen
            .reference
            .iter()
            .zip(&chosen.candidate)
            .map(|(&first, &second)| terms.and(first, second))
            .collect();
        let names = || variants.iter().map(|variant| variant.name.clone());
        let shown = || {
            chosen
                .as_ref()
                .map(|own| Shown::Variant(own.iter().copied().zip(names()).collect()))
        };
        self.differ(
            subject,
            terms.not(terms.any(in_both.iter().copied())),
            shown,
        );
        for (variant, is_chosen) in variants.iter().zip(in_both) {
            let guard = terms.and(subject.guard, is_chosen);
            if !world.is_false(guard) {
                self.value(
                    &variant.link,
                    Subject {
                        name: Name::Field(&subject.name, &variant.name),
                        guard,
                        ..subject
                    },
                );
            }
        }
    }

    fn pointer(&mut self, link: &PointerLink, subject: Subject) {
        let (world, terms) = (&self.context.world, self.context.world.terms);
        let pointers = Both::from_fn(|role| {
            let value = subject.places[role]
                .plus(link.sides[role].address_at)
                .read(world, POINTER_BITS);
            world.with_evident_provenance(value)
        });
        let counts =
            Both::from_fn(|role| subject.places[role].count(world, &link.sides[role].count));
        let shown = || pointers.map(Shown::Pointer);
        let are_whole = terms.and(
            world.is_initialised(pointers.reference),
            world.is_initialised(pointers.candidate),
        );
        self.doubt(subject, terms.not(are_whole), "may be left uninitialised");
        for (first_guard, first) in world.targets(pointers.reference.provenance) {
            for (second_guard, second) in world.targets(pointers.candidate.provenance) {
                let subject = Subject {
                    guard: terms.all([subject.guard, are_whole, first_guard, second_guard]),
                    ..subject
                };
                if world.is_false(subject.guard) {
                    continue;
                }
                let (objects, offsets) = (
                    Both::new(first, second),
                    pointers.map(|pointer| pointer.bits),
                );
                let is_null = Both::from_fn(|role| {
                    terms.and(
                        terms.truth(objects[role].is_none()),
                        world.is_zero(offsets[role]),
                    )
                });
                self.differ(
                    subject,
                    terms.xor(is_null.reference, is_null.candidate),
                    shown,
                );
                let subject = Subject {
                    guard: terms.all([
                        subject.guard,
                        terms.not(is_null.reference),
                        terms.not(is_null.candidate),
                    ]),
                    ..subject
                };
                if let Both {
                    reference: Some(reference),
                    candidate: Some(candidate),
                } = counts
                {
                    let lengths = || {
                        Both::new(reference, candidate)
                            .map(|count| Shown::Scalar(Scalar::length(), Value::number(count)))
                    };
                    let name = Name::Field(&subject.name, "len()");
                    self.differ(
                        Subject { name, ..subject },
                        terms.not(terms.equal(reference, candidate)),
                        lengths,
                    );
                }
                match self.is_same_place(objects, offsets) {
                    Some(is_same) if !link.is_owned => {
                        // No element is reached through an empty slice, so where it points is not its value.
                        let is_empty = counts
                            .reference
                            .map_or(terms.truth(false), |count| world.is_zero(count));
                        self.differ(subject, terms.not(terms.or(is_same, is_empty)), shown);
                        if link.needs_terminator {
                            self.contents(link, objects, offsets, counts.candidate, subject);
                        }
                    }
                    _ => self.contents(link, objects, offsets, counts.candidate, subject),
                }
            }
        }
    }

    /// One bit: both point to the same place. `None` if neither is in an argument or a bound global.
    fn is_same_place(&self, objects: Both<Option<ObjectId>>, offsets: Both<Term>) -> Option<Term> {
        let (world, terms) = (&self.context.world, self.context.world.terms);
        let harness = self.harness;
        let regions = (0..harness.regions.len())
            .map(|index| harness.views(index))
            .map(|(ids, elements)| (ids, elements.keeps_bytes(), elements.strides));
        let globals = harness
            .globals
            .iter()
            .zip(&self.context.binding.globals)
            .map(|(&ids, link)| (ids, link.keeps_bytes(), Both::twice(u64::MAX)));
        let mut is_either_known = false;
        for (ids, keeps_bytes, strides) in regions.chain(globals) {
            if objects == ids.map(Some) {
                if keeps_bytes {
                    return Some(terms.equal(offsets.reference, offsets.candidate));
                }
                let divide =
                    |op, role: Role| terms.apply(op, &[offsets[role], world.word(strides[role])]);
                let indices = Both::from_fn(|role| divide(keq_ir::Op::UnsignedDiv, role));
                let are_at_elements = terms.all(
                    Role::BOTH.map(|role| world.is_zero(divide(keq_ir::Op::UnsignedRem, role))),
                );
                return world
                    .is_true(are_at_elements)
                    .then(|| terms.equal(indices.reference, indices.candidate));
            }
            is_either_known |= Role::BOTH
                .iter()
                .any(|&role| objects[role] == Some(ids[role]));
        }
        is_either_known.then(|| terms.truth(false))
    }

    /// Pointers into constants, and those that own their memory, are compared by what they lead to.
    fn contents(
        &mut self,
        link: &PointerLink,
        ids: Both<Option<ObjectId>>,
        offsets: Both<Term>,
        count: Option<Term>,
        subject: Subject,
    ) {
        let (world, terms) = (&self.context.world, self.context.world.terms);
        let readable = |role: Role| -> Option<Object> {
            let id = ids[role]?;
            let is_constant = matches!(world.global(id), Ok(Some((global, _))) if global.mutability == Mutability::Constant);
            let is_owned = link.is_owned && matches!(world.origin(id), Origin::Allocated { .. });
            let is_string =
                link.needs_terminator && matches!(world.origin(id), Origin::Given { .. });
            self.memory[role]
                .get(world, id)
                .ok()
                .flatten()
                .filter(|_| is_constant || is_owned || is_string)
        };
        let why = "points to memory that is no argument, constant or bound global";
        let Both {
            reference: Some(reference),
            candidate: Some(candidate),
        } = Both::from_fn(readable)
        else {
            let are_numbers = ids.reference.is_none() && ids.candidate.is_none();
            let has_length = link.sides.reference.count != Count::Unknown;
            let is_harmless = count
                .filter(|_| has_length)
                .map_or(terms.truth(false), |count| world.is_zero(count));
            let is_harmless = terms.or(
                is_harmless,
                terms.and(
                    terms.truth(are_numbers && count.is_none()),
                    terms.equal(offsets.reference, offsets.candidate),
                ),
            );
            return self.doubt(subject, terms.not(is_harmless), why);
        };
        let objects = Both::new(reference, candidate);
        let places = Both::from_fn(|role| Place {
            object: &objects[role],
            offset: offsets[role],
            bit: 0,
        });
        let bytes = Elements::unsigned(link.candidate_stride.clamp(1, 16));
        let Some(elements) = link
            .elements
            .as_ref()
            .or(Some(&bytes).filter(|_| link.candidate_stride == 1))
        else {
            return self.doubt(subject, terms.truth(true), why);
        };
        // A bare pointer into a constant gives access to all that follows.
        let count = count.unwrap_or_else(|| {
            let rest = Both::from_fn(|role| {
                terms.apply(
                    keq_ir::Op::UnsignedDiv,
                    &[
                        terms.sub(objects[role].size, offsets[role]),
                        world.word(elements.strides[role].max(1)),
                    ],
                )
            });
            self.doubt(
                subject,
                terms.not(terms.equal(rest.reference, rest.candidate)),
                "points into constants of different sizes",
            );
            terms.select(
                terms.less(rest.reference, rest.candidate),
                rest.reference,
                rest.candidate,
            )
        });
        let subject = Subject { places, ..subject };
        for role in Role::BOTH {
            let needed = terms.add(
                count,
                world.word(u64::from(link.needs_terminator && role == Role::Reference)),
            );
            let room = terms.apply(
                keq_ir::Op::UnsignedDiv,
                &[
                    terms.sub(objects[role].size, offsets[role]),
                    world.word(elements.strides[role].max(1)),
                ],
            );
            let is_held = terms.all([
                objects[role].is_live,
                terms.less_or_equal(offsets[role], objects[role].size),
                terms.less_or_equal(needed, room),
            ]);
            self.differ(subject, terms.not(is_held), || {
                Both::from_fn(|own| {
                    Shown::Text(if own == role { "too short" } else { "longer" }.into())
                })
            });
        }
        self.sequence(elements, count, subject);
        if link.needs_terminator {
            let end = places.reference.element(world, count, 1).number(world, 8);
            self.differ(subject, terms.not(world.is_zero(end)), || {
                Both::new("longer", "shorter").map(|text| Shown::Text(text.into()))
            });
        }
    }

    fn doubt(&mut self, subject: Subject, when: Term, why: &str) {
        let when = self.context.world.terms.and(subject.guard, when);
        if !self.context.world.is_false(when) {
            self.found
                .doubts
                .push((when, format!("`{}` {why}", subject.name)));
        }
    }
}
