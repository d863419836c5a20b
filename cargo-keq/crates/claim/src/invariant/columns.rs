//! The numbers and enums of a value that the sides lay out differently: any that agree, and whether two do.

use keq_explore::sameness::same_values;
use keq_explore::{Contents, Object, Value, World};
use keq_terms::Term;

use crate::Role;
use crate::bind::{Elements, Link, Scalar, ScalarKind, Tag};
use crate::both::Both;
use crate::place::{Place, write_bits};

const MOST_NUMBERS: usize = 64;

/// One part of each element. Positions count bits from the element's start.
#[derive(Clone, PartialEq, Eq)]
pub(super) enum Column {
    Number(Number),
    /// An enum, with each variant's tags and columns.
    Choice(Both<Tag>, Vec<(Both<Option<u128>>, Vec<Self>)>),
}

#[derive(Clone, PartialEq, Eq)]
pub(super) struct Number {
    at: Both<u64>,
    types: Both<Scalar>,
    by_bits: bool,
}

/// Finds the columns of elements of these sizes.
struct Collector {
    strides: Both<u64>,
    numbers: usize,
    may_skip: bool,
}

impl Collector {
    /// Counts a number, which must lie within the element.
    fn count(&mut self, at: Both<u64>, widths: Both<u32>) -> Option<()> {
        self.numbers += 1;
        let is_inside = |role: Role| {
            let end = at[role].checked_add(widths[role].into());
            end.is_some_and(|it| it <= self.strides[role] * 8)
        };
        (self.numbers <= MOST_NUMBERS && Role::BOTH.into_iter().all(is_inside)).then_some(())
    }

    /// Adds those of a value. `None` if it is more than numbers.
    fn collect(&mut self, link: &Link, at: Both<u64>, all: &mut Vec<Column>) -> Option<()> {
        let moved = |by: Both<u64>| Both::from_fn(|role| at[role].wrapping_add(by[role]));
        match link {
            Link::Scalar { sides, by_bits } => {
                self.count(at, sides.as_ref().map(|it| it.width))?;
                let (types, by_bits) = (sides.clone(), *by_bits);
                all.push(Column::Number(Number { at, types, by_bits }));
            }
            Link::Record(members) => members.iter().try_for_each(|member| {
                let found = self.collect(&member.link, moved(member.at), all);
                found.or(self.may_skip.then_some(()))
            })?,
            Link::Array { count, elements } => (0..*count).try_for_each(|index| {
                let at = moved(elements.strides.map(|stride| index * stride * 8));
                self.collect(&elements.link, at, all)
            })?,
            Link::Variants { tags, variants } => {
                let places = moved(tags.map(|it| it.at));
                self.count(places, tags.map(|it| it.width))?;
                (tags.reference.width.min(tags.candidate.width) > 0).then_some(())?;
                let each = variants.iter().map(|variant| {
                    let (mut own, may_skip) = (Vec::new(), std::mem::take(&mut self.may_skip));
                    let found = self.collect(&variant.link, at, &mut own);
                    self.may_skip = may_skip;
                    found?;
                    Some((variant.tags, own))
                });
                let tags = Both::from_fn(|role| Tag {
                    at: places[role],
                    ..tags[role]
                });
                all.push(Column::Choice(tags, each.collect::<Option<_>>()?));
            }
            Link::Represented(inner) => self.collect(&inner.link, at, all)?,
            _ => link.is_padding().then_some(())?,
        }
        Some(())
    }
}

/// An unknown function of an element's index.
fn any(world: &World, index: Term, width: u32) -> Term {
    let function = (world.terms).function(&format!("#{} column", world.fresh_number()), width);
    world.terms.call(function, &[index])
}

/// Such bits, of which any may be uninitialised.
pub(super) fn any_bits(world: &World, index: Term, width: u32) -> Value {
    world.partly_initialised(any(world, index, width), any(world, index, width))
}

impl Number {
    /// The reference's bits for the candidate's, and one bit: both types hold that number.
    fn convert(&self, world: &World, own: Term) -> (Term, Term) {
        let (terms, types) = (world.terms, &self.types);
        let (theirs, fits) = match self.by_bits {
            true => (own, terms.truth(true)),
            false => types.candidate.convert(terms, own, &types.reference),
        };
        (
            theirs,
            terms.and(fits, types.candidate.is_valid(terms, own)),
        )
    }
}

impl Column {
    /// Those of an element. A field that is more than numbers gives `None`, unless it `may_skip`.
    pub fn all(elements: &Elements, may_skip: bool) -> Option<Vec<Self>> {
        let (strides, mut all) = (elements.strides, Vec::new());
        let mut collector = Collector {
            strides,
            numbers: 0,
            may_skip,
        };
        collector.collect(&elements.link, Both::twice(0), &mut all)?;
        Some(all)
    }

    /// The position and the width of each number and tag that the side may have there.
    pub fn parts(&self, role: Role) -> Vec<(u64, u32)> {
        match self {
            Self::Number(it) => vec![(it.at[role], it.types[role].width)],
            Self::Choice(tags, variants) => {
                let inner = variants
                    .iter()
                    .flat_map(|it| &it.1)
                    .flat_map(|it| it.parts(role));
                inner.chain([(tags[role].at, tags[role].width)]).collect()
            }
        }
    }

    /// Writes any values that agree. Whichever do are among them.
    pub fn write_any(&self, world: &World, index: Term, elements: &mut Both<Contents>) {
        let terms = world.terms;
        match self {
            Self::Number(number) => {
                let own = &number.types.candidate;
                let bits = match own.kind {
                    ScalarKind::Bool => terms.zero_extend(any(world, index, 1), own.width),
                    _ => any(world, index, own.width),
                };
                let other = terms.constant(own.any_value(), own.width);
                let bits = terms.select(number.convert(world, bits).1, bits, other);
                let values = Both::new(number.convert(world, bits).0, bits);
                for role in Role::BOTH {
                    let value = Value::number(values[role]);
                    write_bits(world, &mut elements[role], number.at[role], value);
                }
            }
            Self::Choice(tags, variants) => {
                // The first is taken where no other is, so it had best be one that is never void.
                let (before, mut order) = (elements.clone(), Vec::from_iter(0..variants.len()));
                let is_tagged =
                    |it: usize| variants[it].0.map(|it| it.is_some()) == Both::twice(true);
                order.sort_by_key(|&it| !is_tagged(it));
                for &variant in &order {
                    let ((values, columns), mut own) = (&variants[variant], before.clone());
                    columns
                        .iter()
                        .for_each(|it| it.write_any(world, index, &mut own));
                    for (role, value) in Role::BOTH
                        .into_iter()
                        .filter_map(|it| Some((it, values[it]?)))
                    {
                        let value = Value::number(terms.constant(value, tags[role].width));
                        write_bits(world, &mut own[role], tags[role].at, value);
                    }
                    let objects = own
                        .clone()
                        .map(|it| Object::new(world, world.word(u64::MAX >> 1), it));
                    let places = objects.as_ref().map(|it| Place::start(world, it));
                    let is_chosen = match variant == order[0] {
                        true => terms.truth(true),
                        false => {
                            terms.and(any(world, index, 1), self.variants(world, places)[variant])
                        }
                    };
                    for role in Role::BOTH {
                        elements[role] =
                            Contents::select(world, is_chosen, &own[role], &elements[role]);
                    }
                }
            }
        }
    }

    /// For each variant, one bit: both elements have it.
    fn variants(&self, world: &World, elements: Both<Place>) -> Vec<Term> {
        let Self::Choice(tags, variants) = self else {
            return Vec::new();
        };
        let [first, second] = Role::BOTH.map(|role| {
            let values = Vec::from_iter(variants.iter().map(|it| it.0[role]));
            elements[role].variants(world, tags[role], &values)
        });
        Vec::from_iter(
            first
                .into_iter()
                .zip(second)
                .map(|it| world.terms.and(it.0, it.1)),
        )
    }

    /// One bit, wherever `known` holds: the two elements have the same valid value here.
    pub fn agrees(&self, world: &World, elements: Both<Place>, known: Term) -> Term {
        let terms = world.terms;
        match self {
            Self::Number(number) => {
                let values = Both::from_fn(|role| {
                    (elements[role].plus(number.at[role])).read(world, number.types[role].width)
                });
                let values = values.map(|it| world.decided(it, known));
                let (theirs, is_valid) = number.convert(world, values.candidate.bits);
                let is_same = same_values(world, Value::number(theirs), values.reference);
                terms.all([world.is_initialised(values.candidate), is_valid, is_same])
            }
            Self::Choice(_, variants) => {
                let chosen = self.variants(world, elements);
                let payloads =
                    variants
                        .iter()
                        .zip(&chosen)
                        .flat_map(|((_, columns), &is_chosen)| {
                            let known = terms.and(known, is_chosen);
                            columns.iter().map(move |it| {
                                world.implies(is_chosen, it.agrees(world, elements, known))
                            })
                        });
                terms.and(terms.any(chosen.iter().copied()), terms.all(payloads))
            }
        }
    }
}
