//! How each side calls a callback: what it passes, what it finds written, and what it is answered.

use std::sync::Arc;

use keq_explore::{Convention, Counted, Passing, World, Written};
use keq_ir::{Dispatch, Field, Lending, POINTER_BYTES, TypeKind, Unsupported, mask};
use keq_terms::Term;

use crate::Role;
use crate::bind::{
    Answer, CallbackLink, Count, Link, Member, Piece, Scalar, ScalarKind, borrowed, is_empty,
    pieces, scalar_in,
};
use crate::both::Both;
use crate::context::Context;

impl CallbackLink {
    /// The side's parameters that are passed, each with the index of its first argument in a call.
    pub fn passed(&self, role: Role) -> impl Iterator<Item = (&Field, usize)> {
        let fields = self.parameters[role].iter().filter(|it| !is_empty(&it.ty));
        fields.scan(1 + usize::from(self.has_table(role)), move |next, field| {
            let first = *next;
            *next += self.pieces(role, field).map_or(1, |it| it.len());
            Some((field, first))
        })
    }

    /// The values in which the side passes a parameter, unless it passes a pointer to a copy.
    pub fn pieces(&self, role: Role, field: &Field) -> Option<Vec<Piece>> {
        pieces(&field.ty, self.is_c(role))
    }

    /// Whether the side calls it by C's convention.
    pub fn is_c(&self, role: Role) -> bool {
        self.types[role].dispatch == Dispatch::Direct { is_c: true }
    }

    /// The candidate's type of the answer, and what it gets where the reference gets these bits.
    pub fn answer_for(&self, world: &World, bits: Term) -> Option<(&Scalar, Term)> {
        let (terms, Link::Scalar { sides, .. }) = (world.terms, &self.result) else {
            return None;
        };
        let given = (
            world.any_answer(),
            terms.zero_extend(bits, keq_ir::MAX_BITS),
        );
        let own = self.answers(world).ok()??.candidate;
        Some((&sides.candidate, terms.substitute(&[own], &[given])[0]))
    }

    /// Whether the parameter is the user data.
    pub fn is_context(&self, role: Role, field: &Field) -> bool {
        let own = self.context.as_ref().filter(|_| role == Role::Reference);
        own.is_some_and(|it| self.parameters.reference[it.parameter] == *field)
    }

    /// What each side gets for [`World::any_answer`].
    fn answers(&self, world: &World) -> Result<Option<Both<Term>>, Unsupported> {
        let (terms, Link::Scalar { sides, by_bits }) = (world.terms, &self.result) else {
            return Ok(None);
        };
        let (theirs, own) = (&sides.reference, &sides.candidate);
        let bits = terms.extract(world.any_answer(), 0, theirs.width);
        let fallback = terms.constant(theirs.any_value() & mask(theirs.width), theirs.width);
        let value = terms.select(theirs.is_valid(terms, bits), bits, fallback);
        let is_set = || terms.zero_extend(terms.not(world.is_zero(value)), own.width);
        let converted = match Answer::of(sides, *by_bits) {
            Some(Answer::Value) => theirs.resize(terms, value, own.width),
            Some(Answer::Truth) => is_set(),
            Some(Answer::Sign) => {
                let minus_one = terms.constant(mask(own.width), own.width);
                terms.select(theirs.is_negative(terms, value), minus_one, is_set())
            }
            None => {
                let what = format!("a callback whose `{}` cannot hold every answer", own.name);
                return Err(Unsupported(what.into()));
            }
        };
        Ok(Some(Both::new(value, converted)))
    }

    /// Whether it writes through the argument.
    fn writes(&self, member: &Member) -> bool {
        self.lets_write(Role::Reference, member) && self.trusted().all(|it| it != member)
    }

    /// Whether a side that cannot tell the two apart calls them alike.
    fn is_called_like(&self, other: &Self) -> bool {
        let is_alike = |(own, theirs): (&Member, &Member)| match self.writes(own) {
            true => other.writes(theirs) && own.link == theirs.link,
            false => !other.writes(theirs),
        };
        self.result == other.result && self.arguments.iter().zip(&other.arguments).all(is_alike)
    }
}

impl Context<'_> {
    /// Tells the explorer how each side calls its callbacks.
    pub(crate) fn declare_callbacks(&self) {
        let (world, all) = (&self.world, self.binding.callbacks(self.sides.reference));
        for (name, link) in &all {
            let kinds = link.kinds(world);
            let rival = all.iter().find(|(_, other)| {
                other.is_of(world, Role::Candidate, Some(kinds.candidate.number))
                    && !link.is_called_like(other)
            });
            for role in Role::BOTH {
                world.declare_callback((role.program(), kinds[role].number), || match rival {
                    Some((other, _)) => Err(Unsupported(
                        format!(
                            "a call of `{name}` or `{other}`, whose types differ on one side only"
                        )
                        .into(),
                    )),
                    None => self.convention(link, role),
                });
            }
        }
    }

    fn convention(&self, link: &CallbackLink, role: Role) -> Result<Convention, Unsupported> {
        let number = |scalar: Scalar| Passing::Number {
            width: scalar.width,
            is_float: scalar.kind == ScalarKind::Float,
        };
        let mut parameters = Vec::from_iter(link.has_table(role).then_some(Passing::Address));
        for (field, _) in link.passed(role) {
            let lent = |stride| Passing::Borrowed {
                count: Counted::Fixed(1),
                stride,
                written: None,
            };
            let TypeKind::Pointer(pointer) = &field.ty.kind else {
                match (scalar_in(&field.ty), link.pieces(role, field)) {
                    (Some(scalar), _) => parameters.push(number(scalar)),
                    (None, Some(all)) => {
                        parameters.extend(all.iter().map(|it| Passing::Bits(it.mask)))
                    }
                    (None, None) => parameters.push(lent(field.ty.size)),
                }
                continue;
            };
            parameters.push(match link.member(role, field) {
                None => Passing::Address,
                Some(Member {
                    link: Link::Owner(_),
                    ..
                }) => lent(pointer.target.size),
                Some(member) => self.pointer_passing(link, member, role),
            });
            parameters.extend((field.ty.size > POINTER_BYTES).then(|| number(Scalar::length())));
        }
        let answer = link.answers(&self.world)?.map(|both| both[role]);
        Ok(Convention { parameters, answer })
    }

    fn pointer_passing(&self, link: &CallbackLink, member: &Member, role: Role) -> Passing {
        let pointer = borrowed(&member.link);
        let elements = pointer.and_then(|it| it.elements.as_ref());
        let Some(((pointer, elements), own)) = pointer.zip(elements).zip(link.element(member))
        else {
            return Passing::Raw(match link.lets_write(Role::Reference, member) {
                true => Lending::Writable,
                false => Lending::Constant,
            });
        };
        let count = match (&pointer.sides[role].count, &pointer.sides.candidate.count) {
            (_, &Count::Fixed(count)) => Counted::Fixed(count),
            (Count::Unknown, _) => Counted::Rest,
            _ => Counted::Next,
        };
        let written = link.writes(member).then(|| {
            // Each call takes its own from one sequence of such values.
            let name = match count {
                Counted::Fixed(count) => format!("{count} of `{}`", own.name),
                _ => format!("some of `{}`", own.name),
            };
            let types: Both<&Arc<_>> = Both::new(&pointer.element, own);
            match (
                self.written(&name, &elements.link, types)
                    .map(|it| it[role].clone()),
                count,
            ) {
                (Some(any @ Written::Bytes(_)), _) if pointer.is_slice => any,
                (Some(one), Counted::Fixed(_)) => one,
                _ => Written::Unknown,
            }
        });
        Passing::Borrowed {
            count,
            stride: elements.strides[role],
            written,
        }
    }
}
