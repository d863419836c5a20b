//! When two sides that end alike differ: in their calls, their results, or the memory that they leave.

mod callback;
mod calls;
mod copies;
mod disposal;
mod first_values;
mod frontier;
mod list;
mod memory;
mod outputs;
mod owners;
mod padding;
mod part;
mod pointer;
mod reach;
mod represented;

pub use self::first_values::FirstValues;
pub use self::frontier::Edge;
use keq_explore::{Memory, ObjectId, Value};
use keq_ir::POINTER_BITS;
use keq_terms::{Reading, Term, Terms};

use crate::bind::{Elements, Link, Scalar, ScalarKind, Tag, VariantLink};
use crate::both::Both;
use crate::context::{Context, Purpose};
use crate::inputs::Harness;
use crate::name::Name;
use crate::place::{MOST_SPELLED_OUT_ELEMENTS, Place};
use crate::{Reason, Role};

/// One way in which the sides may differ.
#[derive(Clone)]
pub struct Mismatch {
    pub reason: Reason,
    pub place: String,
    pub when: Term,
    pub values: Both<Shown>,
    /// It is in padding, or in a global that is not bound, which says least about what is wrong.
    pub is_stray: bool,
}

/// A value to show in a report.
#[derive(Clone)]
pub enum Shown {
    Scalar(Scalar, Value),
    Pointer(Value),
    /// The side's callback with this address, or none.
    Callback(Role, Term),
    /// What a callback is handed back.
    UserData(Value),
    Variant(Vec<(Term, String)>),
    Text(String),
    /// Whether a block has been freed.
    Freed(bool),
}

/// Every way in which two outcomes may differ.
#[derive(Default)]
pub struct Comparison {
    pub mismatches: Vec<Mismatch>,
    /// When agreement cannot be judged, and why, as a sentence.
    pub doubts: Vec<(Term, String)>,
    pub(crate) walk: Box<owners::Walk>,
    /// For a trace: the numbers that were compared.
    pub compared: Vec<(Reason, Both<(Term, Reading)>)>,
}

pub struct Comparer<'c, 'w> {
    pub context: &'c Context<'w>,
    pub harness: &'c Harness,
    pub memory: Both<&'c Memory>,
    /// Everything is constant, so that the first differing element can be named however far it is.
    pub is_concrete: bool,
    pub found: Comparison,
}

/// Two values to compare.
#[derive(Clone, Copy)]
struct Compared<'s> {
    places: Both<Place<'s>>,
    name: Name<'s>,
    reason: Reason,
    /// One bit: they exist.
    guard: Term,
}

impl Compared<'_> {
    /// The same values, on the inputs for which `condition` holds too.
    fn when(self, terms: &Terms, condition: Term) -> Self {
        Self {
            guard: terms.and(self.guard, condition),
            ..self
        }
    }
}

impl Comparer<'_, '_> {
    pub(crate) fn compare_results(&mut self) {
        let borrows = |link: &Link| matches!(link, Link::Pointer(_));
        if self.context.binding.result.any(borrows)
            && self.harness.regions.iter().any(|it| it.owned.is_some())
        {
            // It may point into a block, and only the owners say which of those correspond.
            let mut owners = Comparer {
                found: Comparison::default(),
                ..*self
            };
            owners.compare_memory();
            self.found.walk.blocks = owners.found.walk.blocks;
        }
        self.objects(
            &self.context.binding.result,
            self.harness.results,
            Name::Root("the result"),
            Reason::Result,
        );
    }

    fn objects(&mut self, link: &Link, ids: Both<ObjectId>, name: Name, reason: Reason) {
        let world = &self.context.world;
        let objects = Both::from_fn(|role| self.context.object(self.memory[role], ids[role]));
        let places = objects.as_ref().map(|object| Place::start(world, object));
        self.value(
            link,
            Compared {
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

    fn differ(&mut self, compared: Compared, when: Term, values: impl FnOnce() -> Both<Shown>) {
        self.report(
            compared.reason,
            || compared.name.to_string(),
            self.context.world.terms.and(compared.guard, when),
            values,
        );
    }

    fn value(&mut self, link: &Link, compared: Compared) {
        let world = &self.context.world;
        self.note_edge(link, compared);
        match link {
            Link::Scalar { sides, by_bits } => self.scalar(sides, *by_bits, compared),
            Link::Record(members) => {
                for member in members {
                    let places = Both::from_fn(|role| compared.places[role].plus(member.at[role]));
                    self.value(
                        &member.link,
                        Compared {
                            places,
                            name: Name::Field(&compared.name, &member.name),
                            ..compared
                        },
                    );
                }
            }
            Link::Array { count, elements } => {
                self.sequence(elements, world.word(*count), compared)
            }
            Link::Variants { tags, variants } => self.variants(*tags, variants, compared),
            Link::Pointer(pointer) => {
                self.doubt_the_folded(pointer, compared);
                self.pointer(pointer, compared);
            }
            Link::Owner(owner) => self.owner(owner, compared),
            Link::Callback(callback) => self.callback(callback, compared),
            Link::Represented(inner) => self.represented(inner, compared),
            Link::Surplus(surplus) => self.surplus(surplus, compared),
            Link::Recursive(_) if world.is_false(compared.guard) => {}
            Link::Recursive(types) => match self.context.unfolded(types) {
                Ok(link) => self.value(&link, compared),
                Err(unbound) => {
                    let why = format!("does not bind: {}", unbound.why);
                    self.doubt(compared, world.terms.truth(true), &why);
                }
            },
        }
    }

    fn scalar(&mut self, types: &Both<Scalar>, by_bits: bool, compared: Compared) {
        let (world, terms) = (&self.context.world, self.context.world.terms);
        let values = Both::from_fn(|role| compared.places[role].read(world, types[role].width));
        let values = values.map(|it| world.decided(it, compared.guard));
        let bits = values.map(|value| match types.candidate.kind {
            ScalarKind::Float => world.address(value),
            // A lemma's numbers may be floats.
            _ if matches!(self.context.purpose, Purpose::Trial(Some(_))) => {
                world.with_open_nans(world.address(value))
            }
            _ => world.bits_of(world.address(value)),
        });
        if self.context.journal.is_on() {
            let reading = |role| types[if by_bits { Role::Candidate } else { role }].reading();
            let numbers = Both::from_fn(|role| (bits[role], reading(role)));
            self.found.compared.push((compared.reason, numbers));
        }
        let is_equal = if by_bits {
            terms.equal(bits.reference, bits.candidate)
        } else {
            types
                .reference
                .equals(terms, bits.reference, &types.candidate, bits.candidate)
        };
        let mut agree = self.agree_with_gaps(values, is_equal);
        if self.found.walk.is_to_be_filled {
            agree = terms.or(
                agree,
                world.is_zero(terms.not(world.gaps(values.reference))),
            );
        }
        self.differ(compared, terms.not(agree), || {
            Both::from_fn(|role| Shown::Scalar(types[role].clone(), values[role]))
        });
        if self.found.walk.depth > 0 {
            // The next call is proven only for owners whose elements are all there.
            // Where only one side has gaps, they differ already.
            let have_gaps = Role::BOTH.map(|role| terms.not(world.is_initialised(values[role])));
            self.doubt(compared, terms.all(have_gaps), "is left uninitialised");
        }
    }

    /// A string of the reference's has its NUL after `length` bytes, where the candidate's ends.
    fn terminator(&mut self, string: Compared, length: Term) {
        let (world, terms) = (&self.context.world, self.context.world.terms);
        let end = string
            .places
            .reference
            .element(world, length, 1)
            .read(world, 8);
        let is_nul = terms.and(world.is_initialised(end), world.is_zero(world.address(end)));
        let name = format!("the NUL after {}", string.name);
        let bytes = Both::new(end, Value::number(terms.constant(0, 8)));
        self.differ(
            Compared {
                name: Name::Root(&name),
                ..string
            },
            terms.not(is_nul),
            || bytes.map(|byte| Shown::Scalar(Scalar::unsigned(8), byte)),
        );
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

    /// Indices that stand for all below `count`, each with its number if it is a constant.
    fn indices(&self, count: Term, name: Name) -> Vec<(Option<u64>, Term)> {
        let (world, terms) = (&self.context.world, self.context.world.terms);
        let most = terms.range(count).1;
        // One arbitrary index stands for all: the solver picks the one at which they differ.
        if most <= MOST_SPELLED_OUT_ELEMENTS.into()
            || (self.is_concrete && terms.as_constant(count).is_some())
        {
            (0..most as u64)
                .map(|index| (Some(index), world.word(index)))
                .collect()
        } else {
            vec![(None, self.any_index(count, name))]
        }
    }

    fn any_index(&self, count: Term, name: Name) -> Term {
        let terms = self.context.world.terms;
        let width = (u128::BITS - terms.range(count).1.leading_zeros()).max(1);
        let index = terms.variable(&format!("an index into {name}"), width, Reading::Unsigned);
        terms.zero_extend(index, POINTER_BITS)
    }

    fn sequence(&mut self, elements: &Elements, count: Term, compared: Compared) {
        let (world, terms) = (&self.context.world, self.context.world.terms);
        for (number, index) in self.indices(count, compared.name) {
            if self.is_concrete && !self.found.mismatches.is_empty() {
                return;
            }
            let places = Both::from_fn(|role| {
                compared.places[role].element(world, index, elements.strides[role])
            });
            let guard = terms.and(compared.guard, terms.less(index, count));
            if number.is_none() && elements.link.owns() {
                return self.doubt(compared, guard, "holds any number of owners");
            }
            self.value(
                &elements.link,
                Compared {
                    places,
                    name: Name::Element(&compared.name, number),
                    guard,
                    ..compared
                },
            );
        }
    }

    fn variants(&mut self, tags: Both<Tag>, variants: &[VariantLink], compared: Compared) {
        let (world, terms) = (&self.context.world, self.context.world.terms);
        let chosen = Both::from_fn(|role| {
            let own: Vec<_> = variants.iter().map(|variant| variant.tags[role]).collect();
            compared.places[role].variants_under(world, compared.guard, tags[role], &own)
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
            compared,
            terms.not(terms.any(in_both.iter().copied())),
            shown,
        );
        for (variant, is_chosen) in variants.iter().zip(in_both) {
            let guard = terms.and(compared.guard, is_chosen);
            if !world.is_false(guard) {
                self.value(
                    &variant.link,
                    Compared {
                        name: Name::Field(&compared.name, &variant.name),
                        guard,
                        ..compared
                    },
                );
            }
        }
    }

    fn doubt(&mut self, compared: Compared, when: Term, why: &str) {
        let when = self.context.world.terms.and(compared.guard, when);
        if !self.context.world.is_false(when) {
            self.found
                .doubts
                .push((when, format!("`{}` {why}", compared.name)));
        }
    }
}
