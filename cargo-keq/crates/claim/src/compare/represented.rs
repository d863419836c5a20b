//! What a representation asks of two values besides their fields.

use keq_explore::{Contents, Object, Value};
use keq_ir::Conjecture;

use crate::bind::{RepresentedLink, Scalar, Surplus};
use crate::both::Both;
use crate::compare::pointer::in_words;
use crate::compare::{Compared, Comparer};
use crate::place::Place;
use crate::{Reason, Role};

impl Comparer<'_, '_> {
    /// What an expression may assume of these values.
    fn known(&self, compared: Compared) -> keq_terms::Term {
        let premise = self.found.walk.premise.unwrap_or(self.harness.assumed);
        self.context.world.terms.and(premise, compared.guard)
    }

    pub(super) fn represented(&mut self, link: &RepresentedLink, compared: Compared) {
        let (context, world, terms) = (self.context, &self.context.world, self.context.world.terms);
        self.value(&link.link, compared);
        for role in [Role::Candidate, Role::Reference] {
            let is_moot = self.found.walk.is_unchanged || world.is_false(compared.guard);
            let Some(invariant) = link.invariants[role].as_ref().filter(|_| !is_moot) else {
                continue;
            };
            let value = (compared.places[role], &*link.types[role]);
            let known = self.known(compared);
            let applied = context.apply(role, invariant, self.memory[role], value, known);
            let why = format!(
                "may break `{}`, which was not followed to its end",
                invariant.text
            );
            self.doubt(compared, applied.is_unknown, &why);
            let is_broken = terms.and(
                terms.not(applied.holds(terms)),
                terms.not(applied.is_unknown),
            );
            let (reason, name) = (Reason::Invariant, crate::name::Name::Root(&invariant.text));
            self.differ(
                Compared {
                    reason,
                    name,
                    ..compared
                },
                is_broken,
                || match role {
                    Role::Reference => in_words("false", "not asked"),
                    Role::Candidate => in_words("not asked", "false"),
                },
            );
        }
        self.conjectures(link, compared);
    }

    /// In a run of constants, the mismatch names those that are broken.
    fn conjectures(&mut self, link: &RepresentedLink, compared: Compared) {
        let (context, world) = (self.context, &self.context.world);
        let value = (compared.places.candidate, &*link.types.candidate);
        let mut all = crate::conjecture::applied(world, context.conjectures(), value);
        all.retain(|it| !world.is_true(it.1) && !self.found.walk.is_unchanged);
        let texts =
            Vec::from_iter(all.iter().map(|it| it.0.text.as_str())).join(Conjecture::SEPARATOR);
        let (reason, name) = (Reason::Invariant, crate::name::Name::Root(&texts));
        let is_broken = world.terms.not(world.terms.all(all.iter().map(|it| it.1)));
        self.differ(
            Compared {
                reason,
                name,
                ..compared
            },
            is_broken,
            || in_words("not asked", "false"),
        );
    }

    pub(super) fn surplus(&mut self, surplus: &Surplus, compared: Compared) {
        let (context, terms) = (self.context, self.context.world.terms);
        match surplus {
            Surplus::Ignored(_) | Surplus::Padding(_) => {}
            Surplus::Zero(scalar) => {
                self.against_number(
                    &Both::twice(scalar.clone()),
                    terms.constant(0, scalar.width),
                    compared,
                );
            }
            Surplus::Derived {
                scalars,
                expression,
                owner,
            } => {
                let (role, value) = (Role::Candidate, (compared.places.candidate, &**owner));
                let known = self.known(compared);
                let applied = context.apply(role, expression, self.memory[role], value, known);
                self.doubt(
                    compared,
                    applied.is_unknown,
                    "follows from an expression that was not followed to its end",
                );
                self.breaks(role, compared, applied.fails, "without a value");
                self.against_number(
                    scalars,
                    applied.bits,
                    compared.when(terms, terms.not(applied.is_unknown)),
                );
            }
            Surplus::Unbound { why, .. } => {
                let has_moved = terms.truth(!self.found.walk.is_in_place);
                self.doubt(compared, has_moved, &format!("does not bind: {}", why.why));
            }
        }
    }

    fn against_number(
        &mut self,
        scalars: &Both<Scalar>,
        bits: keq_terms::Term,
        compared: Compared,
    ) {
        let world = &self.context.world;
        let width = world.terms.width(bits).next_multiple_of(8);
        let contents = Contents::holding(Value::number(world.terms.zero_extend(bits, width)));
        let number = Object::new(world, world.word(u64::from(width / 8)), contents);
        let places = Both::new(compared.places.reference, Place::start(world, &number));
        self.scalar(scalars, false, Compared { places, ..compared });
    }
}
